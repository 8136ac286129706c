//! Weaves rewrite rules. The runtime relies on the check that a result fits wherever its original can stand.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::weave::{Checked, Weaver};
use super::{ClassId, Classes, Content, Rewriter, Rule, Written};
use crate::diagnostic::Diagnostic;
use crate::syntax::aspect;

impl<'s> Weaver<'_, 's> {
    pub(super) fn add_rule(&mut self, written: Written<'s>, syntax: &'s aspect::Rule) -> Checked {
        let (classes, result) = (&self.model.classes, self.class(written.file, &syntax.result)?);
        let misfit = classes.components().iter().find_map(|component| {
            let Content::Children(_, ty) = component.content else { return None };
            let is_misfit = classes.overlap(ty, written.class)
                && !classes.concrete(result).all(|it| classes.is_a(it, ty));
            is_misfit.then_some((component, ty))
        });
        if let Some((component, ty)) = misfit {
            let (class, place) =
                (&written.item.class, format!("{}.{}", classes[component.owner].rust, component.rust));
            let which = if classes.overlap(result, ty) { "not every" } else { "no" };
            let message = format!("`{class}` can stand in `{place}`, where {which} `{}` can", syntax.result);
            let error = Diagnostic::new(written.file.token(syntax.result.span()), message);
            let is_echo = classes.is_doubtful(result) || classes[ty].is_sum && classes.is_doubtful(ty);
            let error = error.related(component.span, format!("takes any `{}`", classes[ty].rust));
            return Err((!is_echo).then_some(error));
        }
        self.require_new_key(written, || format!("rewrite `{}`", written.item.class))?;
        self.model.rules.push(Rule { written, syntax, result });
        Ok(())
    }

    /// Gives each concrete class its rules: a subclass's first, those of interfaces last, and else as written.
    pub(super) fn gather_rules(&mut self) {
        let (classes, rules) = (&self.model.classes, &self.model.rules);
        let mut order: Vec<usize> = (0..rules.len()).collect();
        order.sort_by_key(|&rule| {
            let class = &classes[rules[rule].written.class];
            (class.is_interface, Reverse(class.supertypes.len()))
        });
        let hosts: BTreeSet<ClassId> =
            rules.iter().flat_map(|rule| classes.with_record(rule.written.class)).collect();
        let mut cases = BTreeMap::<ClassId, BTreeMap<Vec<usize>, Vec<ClassId>>>::new();
        for class in classes.concrete(Classes::TOP) {
            if let Some(host) = classes.bases(class).filter(|base| hosts.contains(base)).last() {
                let own =
                    order.iter().copied().filter(|&rule| classes.is_a(class, rules[rule].written.class));
                cases.entry(host).or_default().entry(own.collect()).or_default().push(class);
            }
        }
        let rewriter = |(host, cases): (_, BTreeMap<_, _>)| Rewriter {
            host,
            cases: cases.into_iter().map(|(rules, classes)| (classes, rules)).collect(),
        };
        self.model.rewriters = cases.into_iter().map(rewriter).collect();
    }
}
