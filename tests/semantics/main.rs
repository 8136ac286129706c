//! What attributes mean, one behaviour a test.
#![forbid(unsafe_code)]

/// The grammar of the modules that have none of their own.
mod ast {
    ag_runtime::grammar!("grammars/net.ast");
}

mod circular;
mod collections;
mod cycles;
mod drops;
mod events;
mod failures;
mod fallbacks;
mod grammars;
mod inherited;
mod interfaces;
mod java_names;
mod layouts;
mod namesakes;
mod net;
mod nodes;
mod ntas;
mod overlays;
mod probe;
mod refinement;
mod rewrites;
mod scale;
mod schedule;
mod signatures;
mod subscriber;
mod synthesized;
