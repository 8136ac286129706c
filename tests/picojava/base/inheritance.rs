//! Superclasses, and the members that come from them.

use crate::ast::*;

ag_runtime::aspect! {
    aspect inheritance;

    /// The class after `extends`. Following these may never end.
    syn Class.named_superclass() -> Option<&Class> = self.extends()?.decl().cast();

    /// Whether the chain of superclasses ends, and can be found without knowing it already.
    syn Class.is_well_founded() -> bool on_cycle [false] =
        self.named_superclass().is_none_or(Class::is_well_founded);

    /// Following these always ends, so other equations need not mind cycles.
    syn Class.superclass() -> Option<&Class> = if self.is_well_founded() { self.named_superclass() } else { None };

    /// The member called `name`, its own or inherited.
    syn TypeDecl.member(name: &str) -> Option<&Decl> = None;
    eq Class.member(name) = self.body().find(name).or_else(|| self.superclass()?.member(name));
    eq Unknown.member(name) = Some(self);
}
