//! Reads the specifications of abstractsyntaxgen.
//!
//! ```text
//! file        = header* "abstract" "syntax" ":" element* ("attributes" ":" attribute*)?
//! header      = "package" path | "typeprefix" ":" NAME | "metadata" "adapter" ":" path
//!             | "modification" "counts" ":" NAME ("," NAME)*
//! element     = constructor | NAME "*" "ref"? type | NAME "=" alternative ("|" alternative)*
//! alternative = constructor | NAME
//! constructor = NAME "(" (marks "ref"? type NAME),* ")"
//! attribute   = marks type NAME "." NAME STRING?
//!             | NAME "." NAME ("(" (type NAME),* ")")? STRING? "returns" marks type
//!               "implemented" "by" path ("circular" path)?
//! ```

use std::collections::BTreeSet;

use super::grammar::{Class, Component, Count, File, Form, Implemented, JavaType, Marks, Name};
use super::java::{Parsed, Parser, Token};
use crate::diagnostic::Diagnostic;
use crate::names;

pub(super) fn parse(parser: Parser<'_>, errors: &mut Vec<Diagnostic>) -> File {
    let mut reader = Reader { parser, file: File::default(), maybe_children: Vec::new() };
    if let Err(error) = reader.header() {
        errors.push(error);
        return File::default();
    }
    let mut in_attributes = false;
    while reader.parser.token != Token::End {
        in_attributes |= reader.parser.eat_phrase(&["attributes", ":"]);
        let result = match (reader.parser.token, in_attributes) {
            (Token::End, _) => Ok(()),
            (_, true) => reader.attribute(),
            (_, false) => reader.element(),
        };
        if let Err(error) = result {
            errors.push(error);
            reader.recover(in_attributes);
        }
    }
    reader.finish()
}

struct Reader<'s> {
    parser: Parser<'s>,
    file: File,
    /// The components that are children if their type turns out to be declared: class, position and type.
    maybe_children: Vec<(usize, usize, Count, Name)>,
}

impl Reader<'_> {
    /// Packages, prefixes and adapters name Java classes. Modules and the `Token` trait do their work.
    fn header(&mut self) -> Parsed<()> {
        while !self.parser.eat_phrase(&["abstract", "syntax", ":"]) {
            let counted = self.parser.counted_classes()?;
            if self.parser.eat_phrase(&["package"]) || self.parser.eat_phrase(&["metadata", "adapter", ":"]) {
                self.path()?;
                self.parser.eat(';');
            } else if self.parser.eat_phrase(&["typeprefix", ":"]) {
                self.parser.name("a prefix")?;
            } else if counted.is_empty() {
                return Err(self.parser.expected("`abstract syntax:`"));
            }
            self.file.counted.extend(counted);
        }
        Ok(())
    }

    fn element(&mut self) -> Parsed<()> {
        let name = self.parser.name("a type or a constructor")?;
        if self.parser.eat('=') {
            let mut alternatives = Vec::new();
            while alternatives.is_empty() || self.parser.eat('|') {
                let alternative = self.parser.name("an alternative")?;
                if self.parser.token == Token::Sign('(') {
                    self.constructor(alternative.clone())?;
                }
                alternatives.push(alternative);
            }
            self.file.classes.push(Class::sum(name, alternatives));
        } else if self.parser.eat('*') {
            let (element, child) = self.field_type()?;
            self.maybe_children.extend(child.map(|child| (self.file.classes.len(), 0, Count::List, child)));
            let (items, form) = (
                Name { text: "items".into(), ..name },
                Form::Token(Some(JavaType::Array(Box::new(element)))),
            );
            self.file
                .classes
                .push(Class::concrete(name, vec![Component { name: items, form, marks: Marks::default() }]));
        } else if self.parser.token == Token::Sign('(') {
            self.constructor(name)?;
        } else {
            return Err(self.parser.expected("`(`, `=` or `*`"));
        }
        Ok(())
    }

    fn constructor(&mut self, name: Name) -> Parsed<()> {
        let fields = self.list(|reader| {
            Ok((reader.parser.marks()?, reader.field_type()?, reader.parser.name("the field's name")?))
        })?;
        let mut components = Vec::new();
        for (marks, (ty, child), name) in fields {
            self.maybe_children
                .extend(child.map(|child| (self.file.classes.len(), components.len(), Count::One, child)));
            components.push(Component { name, form: Form::Token(Some(ty)), marks });
        }
        self.file.classes.push(Class::concrete(name, components));
        Ok(())
    }

    /// The type, and its name if that could make the field a child.
    fn field_type(&mut self) -> Parsed<(JavaType, Option<Name>)> {
        let is_reference = self.parser.eat_phrase(&["ref"]);
        let first = { self.parser }.name("a type")?;
        let ty = self.parser.java_type(0)?;
        let is_bare =
            matches!(&ty, JavaType::Named(path, arguments) if path.len() == 1 && arguments.is_empty());
        Ok((ty, (is_bare && !is_reference).then_some(first)))
    }

    fn attribute(&mut self) -> Parsed<()> {
        let is_field = self.parser.peek(1) != Token::Sign('.')
            || !matches!(self.parser.peek(3), Token::Sign('(') | Token::Quoted | Token::Word("returns"));
        let field = is_field.then(|| Ok((self.parser.marks()?, self.field_type()?.0))).transpose()?;
        let class = self.parser.name("a type")?;
        self.parser.expect('.')?;
        let name = self.parser.name("the attribute's name")?;
        let parameter = |reader: &mut Self| {
            reader.parser.marks()?;
            let ty = reader.parser.java_type(0)?;
            Ok((reader.parser.name("the parameter's name")?, ty))
        };
        let params =
            (!is_field && self.parser.token == Token::Sign('(')).then(|| self.list(parameter)).transpose()?;
        if self.parser.token == Token::Quoted {
            self.parser.advance();
        }
        if let Some((marks, ty)) = field {
            let marks = Marks { is_field: true, ..marks };
            self.file.fields.push((class, Component { name, form: Form::Token(Some(ty)), marks }));
            return Ok(());
        }
        self.phrase(&["returns"])?;
        let (is_nullable, result) = (self.parser.marks()?.is_nullable, self.parser.java_type(0)?);
        self.phrase(&["implemented", "by"])?;
        let function = self.path()?;
        let is_circular = self.parser.peek(1) != Token::Sign('.') && self.parser.eat_phrase(&["circular"]);
        let start = is_circular.then(|| self.path()).transpose()?;
        self.file.implemented.push(Implemented { class, name, params, result, is_nullable, function, start });
        Ok(())
    }

    /// A path in Rust's spelling. Of one in Java's, the class and the method remain.
    fn path(&mut self) -> Parsed<String> {
        let (mut segments, mut is_rust) = (vec![self.parser.name("a path")?.text], false);
        loop {
            if self.parser.eat_phrase(&[":", ":"]) {
                is_rust = true;
            } else if !self.parser.eat('.') {
                break;
            }
            segments.push(self.parser.name("a name")?.text);
        }
        let relative =
            segments.iter().take_while(|it| ["crate", "self", "super"].contains(&it.as_str())).count();
        if !is_rust && relative == 0 {
            segments.drain(..segments.len().saturating_sub(2));
            segments.last_mut().into_iter().for_each(|method| *method = names::method(method));
        }
        segments[relative..].iter_mut().for_each(|segment| *segment = names::identifier(segment));
        Ok(segments.join("::"))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.parser.expect('(')?;
        let mut items = Vec::new();
        while !self.parser.eat(')') {
            if !items.is_empty() && !self.parser.eat(',') {
                return Err(self.parser.expected("`,` or `)`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn phrase(&mut self, words: &[&str]) -> Parsed<()> {
        if self.parser.eat_phrase(words) {
            Ok(())
        } else {
            Err(self.parser.expected(&format!("`{}`", words.join(" "))))
        }
    }

    /// Skips to a line that begins as an element or an attribute does.
    fn recover(&mut self, in_attributes: bool) {
        let seconds = if in_attributes { "." } else { "=*(:" };
        loop {
            self.parser.advance();
            let begins = matches!((self.parser.token, self.parser.peek(1)), (Token::Word(_), Token::Sign(sign)) if seconds.contains(sign));
            if self.parser.token == Token::End || begins && self.parser.starts_line() {
                break;
            }
        }
    }

    fn finish(mut self) -> File {
        let declared: BTreeSet<String> =
            self.file.classes.iter().map(|class| class.name.text.clone()).collect();
        self.file.has_element = !declared.contains("Element");
        for (class, position, count, ty) in self.maybe_children {
            if declared.contains(&ty.text) || ty.text == "Element" {
                self.file.classes[class].components[position].form = Form::Children(count, ty);
            }
        }
        self.file
    }
}
