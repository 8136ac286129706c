//! Random edits and queries, with each answer compared with that of a fresh tree, for several choices of region.
//!
//! `AG_CASES` sets how many cases each runs, and `AG_SEED` the seed of the first.
#![allow(clippy::duplicate_mod, reason = "the same aspects and tests serve several grammars")]

#[path = "."]
mod definitions {
    mod ast {
        ag_runtime::grammar!("../grammars/terms.ast", "../grammars/definitions.ast");
    }

    mod attributes;
    mod edits;
    mod play;
}

#[path = "."]
mod scopes {
    mod ast {
        ag_runtime::grammar!("../grammars/terms.ast", "../grammars/scopes.ast");
    }

    mod attributes;
    mod edits;
    mod play;
}

#[path = "."]
mod every_term {
    mod ast {
        ag_runtime::grammar!("../grammars/terms.ast", "../grammars/all.ast");
    }

    mod attributes;
    mod edits;
    mod play;
}
