//! What each name refers to.

use crate::ast::*;

ag_runtime::aspect! {
    aspect names;

    /// A node that makes declarations visible in its children.
    interface Scope;

    /// The declaration of `name` that this scope adds.
    syn Scope.find(name: &str) -> Option<&Decl>;

    /// The declaration of `name` that is visible here.
    inh Scope.lookup(name: &str) -> Option<&Decl>;
    inh Item.lookup(name: &str) -> Option<&Decl>;
    inh Path.lookup(name: &str) -> Option<&Decl>;
    eq Scope.*.lookup(name) = self.find(name).or_else(|| self.lookup(name));
    eq Program.*.lookup(name) = self.predefined().iter().map(Decl::of).find(|decl| decl.name() == name);

    // A declaration is visible in all of its block, also before it.
    Block implements Scope;
    eq Block.find(name) = self.children::<Decl>().find(|decl| decl.name() == name);

    // A class's members are visible in its body, but not after `extends`.
    Class implements Scope;
    eq Class.find(name) = self.member(name);
    eq Class.extends().lookup(name) = self.lookup(name);

    // After a dot, only members are visible.
    eq Dot.member().lookup(name) = self.owner().ty().member(name);

    /// What this refers to, which is the unknown type if there is nothing.
    syn Path.decl() -> &Decl;
    eq Use.decl() = self.lookup(self.name()).unwrap_or(self.program().unknown());
    eq Dot.decl() = self.member().decl();

    /// The name at the end, which says what kind of path this is.
    syn Path.last() -> &Use;
    eq Use.last() = self;
    eq Dot.last() = self.member();

    // A name is classified by its declaration. One that has none stays as it is.
    rewrite Word when self.decl().is::<Var>() to VarUse = self.build().var_use(self.name());
    rewrite Word when !self.decl().is::<Unknown>() to TypeUse = self.build().type_use(self.name());
}
