//! Weaves contributions.

use syn::ext::IdentExt;

use super::weave::{Checked, Weaver};
use super::{ComponentId, Content, Contribution, Definition, Written};
use crate::diagnostic::Diagnostic;
use crate::syntax::aspect::{self, AttributeKind, Gift};

impl<'s> Weaver<'_, 's> {
    pub(super) fn contribute(&mut self, written: Written<'s>, syntax: &'s aspect::Contribution) -> Checked {
        self.require_sound(&written.item.name)?;
        let (classes, host) = (&self.model.classes, self.class(written.file, &syntax.host)?);
        let title = format!("{}.{}", syntax.host, written.item.name);
        let found = self.namesakes(&written.item.name).find_map(|(id, other)| match other.definition {
            Definition::Collection { root, .. } if classes.is_a(host, other.written.class) => {
                Some((id, other, root))
            }
            _ => None,
        });
        let Some((attribute, collection, root)) = found else {
            let collections =
                self.model.attributes.iter().filter(|it| it.syntax.kind == AttributeKind::Collection);
            let titles: Vec<String> = collections.map(|it| it.written.title()).collect();
            let error = Diagnostic::new(written.span(), format!("no collection `{title}` is declared"));
            let other = self.namesakes(&written.item.name).next().map(|(_, other)| other.written.span());
            let error =
                error.related(other, "this has the name").suggest(&title, titles.iter().map(String::as_str));
            return Err(Some(error).filter(|_| !classes.is_doubtful(host)));
        };
        let roots = &self.model.roots;
        let sits_on_root = match root {
            Some(root) => classes.overlap(root, host),
            None => roots.is_empty() || roots.iter().any(|&root| classes.is_a(root, host)),
        };
        let nta =
            if let Gift::Nta(name, _) = &syntax.gift { Some(self.opted_in(written, name)?) } else { None };
        if syntax.target.is_none() && nta.is_none() && !sits_on_root {
            let error = Diagnostic::new(
                written.span(),
                format!("this contribution does not say which node's `{title}` it is for"),
            );
            let help =
                format!("add `for` and the target, or declare the collection with `root {}`", syntax.host);
            return Err(error
                .related(collection.written.span(), "not declared on its root class")
                .help(help)
                .into());
        }
        self.require_new_key(written, || format!("contribute from `{}` to `{title}`", written.item.class))?;
        if let Definition::Collection { contributions, .. } = &mut self.model.attributes[attribute].definition
        {
            contributions.push(self.model.contributions.len());
        }
        self.model.contributions.push(Contribution { written, syntax, attribute, host, nta });
        Ok(())
    }

    /// The NTA that `contributes nta` names.
    fn opted_in(&self, written: Written<'s>, name: &syn::Ident) -> Checked<ComponentId> {
        self.require_sound(name)?;
        let (classes, text) = (&self.model.classes, name.unraw().to_string());
        let ntas = classes[written.class]
            .computed
            .iter()
            .filter(|&&it| matches!(classes[it].content, Content::Children(..)));
        ntas.clone().copied().find(|&it| classes[it].rust == text).ok_or_else(|| {
            let error = Diagnostic::new(
                written.file.token(name.span()),
                format!("`{}` has no NTA `{name}`", written.item.class),
            );
            let help =
                classes.component(written.class, &text).map(|_| "a child is surveyed without this".into());
            Diagnostic { help, ..error }.suggest(&text, ntas.map(|&it| classes[it].rust.as_str())).into()
        })
    }
}
