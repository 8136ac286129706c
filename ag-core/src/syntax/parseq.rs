//! Reads the specifications of abstractsyntaxgen.
//!
//! ```text
//! file        = header* "abstract" "syntax" ":" element* ("attributes" ":" attribute*)?
//! header      = "package" path | "typeprefix" ":" NAME | "metadata" "adapter" ":" path
//!             | "modification" "counts" ":" NAME ("," NAME)*
//! element     = constructor | NAME "*" field | NAME "=" alternative ("|" alternative)*
//! alternative = constructor | NAME
//! constructor = NAME "(" (field NAME),* ")"
//! field       = marks "ref"? marks type
//! attribute   = STRING? field NAME "." NAME STRING?
//!             | NAME "." NAME ("(" (marks type NAME),* ")")? STRING? "returns" marks type
//!               "implemented" "by" path ("circular" path)?
//! ```
//!
//! A header, an element or an attribute may end with `;`, which abstractsyntaxgen's lexer drops.

use std::collections::{BTreeMap, BTreeSet};

use super::grammar::{Class, Component, Count, File, Form, Implemented, JavaType, Marks, Name};
use super::java::{Parsed, Parser, Token};
use crate::diagnostic::Diagnostic;
use crate::names;

const HEADING: &[&str] = &["abstract", "syntax", ":"];

pub(super) fn parse(parser: Parser<'_>, errors: &mut Vec<Diagnostic>) -> File {
    let (file, package, prefix, maybe_children) = Default::default();
    let mut reader = Reader { parser, file, package, prefix, maybe_children };
    if let Err(error) = reader.header() {
        errors.push(error);
        while !reader.parser.eat_phrase(HEADING) && reader.parser.token != Token::End {
            reader.parser.advance();
        }
        reader.file.skipped = parser.words_until(&reader.parser);
    }
    let mut in_attributes = false;
    while reader.parser.token != Token::End {
        in_attributes |= reader.parser.eat_phrase(&["attributes", ":"]);
        let start = reader.parser;
        let result = match (reader.parser.token, in_attributes) {
            (Token::End, _) => Ok(()),
            (_, true) => reader.attribute(),
            (_, false) => reader.element(),
        };
        if let Err(error) = result {
            errors.push(error);
            reader.recover(start, in_attributes);
            reader.file.skipped.extend(start.words_until(&reader.parser));
        }
        reader.parser.eat(';');
    }
    reader.finish()
}

impl File {
    /// How many classes or constructors it declares. Sum types and named lists are neither.
    pub fn class_count(&self) -> usize {
        // The one component of a named list is not written, and so has the place of the list's name.
        let is_list =
            |class: &Class| class.components.first().is_some_and(|it| it.name.span == class.name.span);
        self.classes.iter().filter(|class| class.alternatives.is_empty() && !is_list(class)).count()
    }
}

struct Reader<'s> {
    parser: Parser<'s>,
    file: File,
    /// With these, Java code names the classes of this file.
    package: Vec<String>,
    prefix: String,
    /// The components that are children if their type turns out to be declared: class, position and type.
    maybe_children: Vec<(usize, usize, Count, Name)>,
}

impl Reader<'_> {
    fn header(&mut self) -> Parsed<()> {
        while !self.parser.eat_phrase(HEADING) {
            let counted = self.parser.counted_classes()?;
            if self.parser.eat_phrase(&["package"]) {
                self.package = self.segments()?.0;
            } else if self.parser.eat_phrase(&["metadata", "adapter", ":"]) {
                // The trait `Token` does an adapter's work.
                self.segments()?;
            } else if self.parser.eat_phrase(&["typeprefix", ":"]) {
                self.prefix = self.parser.name("a prefix")?.text;
            } else if counted.is_empty() {
                return Err(self.parser.expected("`abstract syntax:`"));
            }
            self.file.counted.extend(counted);
            self.parser.eat(';');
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
            let (marks, element, child) = self.field()?;
            self.maybe_children.extend(child.map(|child| (self.file.classes.len(), 0, Count::List, child)));
            let items = Component {
                name: Name { text: "items".into(), ..name },
                form: Form::Token(Some(JavaType::Array(Box::new(element.marked(marks))))),
                marks: Marks { is_nullable: false, ..marks },
            };
            self.file.classes.push(Class::concrete(name, vec![items]));
        } else if self.parser.token == Token::Sign('(') {
            self.constructor(name)?;
        } else {
            return Err(self.parser.expected("`(`, `=` or `*`"));
        }
        // If this element was cut short, it has taken the name of the next, which must count as skipped.
        match self.parser.token {
            Token::Sign(sign) if sign != ';' => Err(self.parser.expected("a type or a constructor")),
            _ => Ok(()),
        }
    }

    fn constructor(&mut self, name: Name) -> Parsed<()> {
        let fields = self.list(|reader| Ok((reader.field()?, reader.parser.name("the field's name")?)))?;
        let mut components = Vec::new();
        for ((marks, ty, child), name) in fields {
            self.maybe_children
                .extend(child.map(|child| (self.file.classes.len(), components.len(), Count::One, child)));
            components.push(Component { name, form: Form::Token(Some(ty)), marks });
        }
        self.file.classes.push(Class::concrete(name, components));
        Ok(())
    }

    /// The annotations, the type, and its name if that could make the field a child.
    fn field(&mut self) -> Parsed<(Marks, JavaType, Option<Name>)> {
        let marks = self.parser.marks()?;
        let is_reference = self.parser.eat_phrase(&["ref"]);
        let marks = self.parser.more_marks(marks)?;
        let first = { self.parser }.name("a type")?;
        let ty = self.parser.java_type(0)?;
        let is_bare =
            matches!(&ty, JavaType::Named(path, arguments) if path.len() == 1 && arguments.is_empty());
        Ok((marks, ty, (is_bare && !is_reference).then_some(first)))
    }

    fn attribute(&mut self) -> Parsed<()> {
        self.skip_comment();
        // `A.b` begins an attribute, unless it turns out to begin the type of a field.
        let is_field = self.parser.peek(1) != Token::Sign('.')
            || matches!(
                [3, 4].map(|count| self.parser.peek(count)),
                [Token::Sign('.' | '<' | '['), _] | [Token::Word(_), Token::Sign('.')]
            );
        let field = is_field.then(|| self.field()).transpose()?;
        let class = self.parser.name("a type")?;
        self.parser.expect('.')?;
        let name = self.parser.name("the attribute's name")?;
        if let Some((marks, ty, _)) = field {
            let marks = Marks { is_field: true, ..marks };
            self.file.fields.push((class, Component { name, form: Form::Token(Some(ty)), marks }));
            self.skip_comment();
            return Ok(());
        }
        let parameter = |reader: &mut Self| {
            let ty = reader.marked_type()?;
            Ok((reader.parser.name("the parameter's name")?, ty))
        };
        let params = (self.parser.token == Token::Sign('(')).then(|| self.list(parameter)).transpose()?;
        self.skip_comment();
        self.phrase(&["returns"])?;
        let result = self.marked_type()?;
        self.phrase(&["implemented", "by"])?;
        let function = self.path()?;
        let is_circular = self.parser.peek(1) != Token::Sign('.') && self.parser.eat_phrase(&["circular"]);
        let start = is_circular.then(|| self.path()).transpose()?;
        self.file.implemented.push(Implemented { class, name, params, result, function, start });
        Ok(())
    }

    fn skip_comment(&mut self) {
        if self.parser.token == Token::Quoted {
            self.parser.advance();
        }
    }

    fn marked_type(&mut self) -> Parsed<JavaType> {
        let marks = self.parser.marks()?;
        Ok(self.parser.java_type(0)?.marked(marks))
    }

    /// The names in a path, and whether it has a `::`.
    fn segments(&mut self) -> Parsed<(Vec<String>, bool)> {
        let (mut segments, mut is_rust) = (vec![self.parser.name("a path")?.text], false);
        loop {
            if self.parser.eat_phrase(&[":", ":"]) {
                is_rust = true;
            } else if !self.parser.eat('.') {
                return Ok((segments, is_rust));
            }
            segments.push(self.parser.name("a name")?.text);
        }
    }

    /// A path in Rust's spelling. Of one in Java's, the class and the method remain.
    fn path(&mut self) -> Parsed<String> {
        let (mut segments, is_rust) = self.segments()?;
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

    /// Skips to a line that begins as an element or an attribute does, and is indented no further than the
    /// faulty one, which is at `start`.
    fn recover(&mut self, start: Parser<'_>, in_attributes: bool) {
        let parser = &mut self.parser;
        if parser.position() == start.position() {
            parser.advance();
        }
        loop {
            let begins = match [0, 1, 2].map(|count| parser.peek(count)) {
                [Token::End, ..] | [Token::Word("attributes"), Token::Sign(':'), _] => return,
                [Token::Word("returns" | "implemented" | "by" | "circular"), ..] => false,
                [Token::Word(_), Token::Sign('=' | '*' | '('), _] => !in_attributes,
                [Token::Word(_), Token::Sign('.'), _]
                | [Token::Word(_), Token::Word(_), Token::Sign('.')] => in_attributes,
                _ => false,
            };
            if begins && parser.lines_up_with(&start) {
                return;
            }
            parser.advance();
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
        let File { classes, fields, implemented, .. } = &mut self.file;
        // Java may have one method for several numbers of parameters, and Rust needs a name for each.
        let mut counts = BTreeMap::new();
        for attribute in implemented.iter_mut() {
            let count = attribute.params.as_ref().map_or(0, Vec::len);
            if *counts.entry(attribute.function.clone()).or_insert(count) != count {
                attribute.function += &format!("_{count}");
            }
        }
        let components = classes.iter_mut().flat_map(|class| &mut class.components);
        let tokens =
            components.chain(fields.iter_mut().map(|(_, field)| field)).filter_map(|it| match &mut it.form {
                Form::Token(ty) => ty.as_mut(),
                Form::Children(..) => None,
            });
        let signatures = implemented
            .iter_mut()
            .flat_map(|it| it.params.iter_mut().flatten().map(|(_, ty)| ty).chain([&mut it.result]));
        tokens.chain(signatures).for_each(|ty| shorten(ty, &self.package, &self.prefix, &declared));
        self.file
    }
}

/// Where `ty` names a class of the file as Java code would, takes the package and the prefix off.
fn shorten(ty: &mut JavaType, package: &[String], prefix: &str, declared: &BTreeSet<String>) {
    match ty {
        JavaType::Array(element) => shorten(element, package, prefix, declared),
        JavaType::Named(path, arguments) => {
            arguments.iter_mut().for_each(|argument| shorten(argument, package, prefix, declared));
            let is_class = |name: &&str| declared.contains(*name) || *name == "Element";
            if let [name] = path.strip_prefix(package).unwrap_or(path)
                && let Some(class) =
                    Some(name.as_str()).filter(is_class).or(name.strip_prefix(prefix).filter(is_class))
            {
                *path = vec![class.to_owned()];
            }
        }
    }
}
