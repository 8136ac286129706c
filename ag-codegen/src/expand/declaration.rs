//! A declaration becomes the accessor, and the method for its start value.

use ag_core::plan::signatures::Origin;
use ag_core::syntax::aspect::{AttributeKind, Declaration, Item};
use quote::{quote, quote_spanned};

use super::definition::Types;
use super::signature::Signature;
use super::types::blame;
use super::{Expansion, attributes, definition};
use crate::Rt;
use crate::symbols::{Symbol, nested};

/// It has no origin if it repeats another.
pub(super) fn expand(item: &Item, syntax: &Declaration, origin: Option<Origin<'_>>, out: &mut Expansion) {
    let (Item { class, name, .. }, cfgs, signature) = (item, &out.cfgs, Signature::new(&item.class, syntax));
    let (public, result) = (signature.public(), &signature.result);
    let Some(origin) = origin else {
        // Another aspect declares the same on this class. Its types are named, so that their imports are used.
        out.items.extend(quote!(#cfgs const _: ::core::option::Option<for<'t, '__a> fn(&'t #class, #(#public,)* #result)> = ::core::option::Option::None;));
        return;
    };
    if std::ptr::eq(item, origin.first) {
        out.items.extend(signature.declare(item, cfgs));
    }

    let attrs = attributes(item, &["doc", "deprecated", "must_use"]);
    let (names, unit) = (syntax.params.iter().map(|(name, _)| name), Symbol::Unit.of(item));
    let (call, arguments) = ((!syntax.params.is_empty()).then(|| quote!('__a)), nested(names.clone()));
    out.accessors.extend(quote_spanned! {blame(name)=>
        #attrs
        #[inline]
        pub fn #name<'t, #call>(&'t self, #(#names: #public),*) -> #result {
            unsafe { Self::#unit.0.read(#Rt::raw(self), #arguments) }
        }
    });
    let start = match &syntax.start {
        Some(start) => quote!(#start),
        None if syntax.kind == AttributeKind::Collection => {
            quote_spanned!(blame(&syntax.result)=> ::core::default::Default::default())
        }
        None => return,
    };
    let params: Vec<_> = syntax.params.iter().map(|(name, _)| (name.clone(), None)).collect();
    out.bodies.extend(definition::body(item, &Types::of(origin), &params, None, start));
}
