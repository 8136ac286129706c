//! Writes a random program, and notes its blocks and edges as it goes. It uses nothing of the library.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

pub type Variables = BTreeSet<&'static str>;

#[derive(Default)]
pub struct Sample {
    pub text: String,
    /// The block with label 1 comes first.
    pub blocks: Vec<Block>,
    pub flow: BTreeSet<(usize, usize)>,
    pub finals: Vec<usize>,
    /// The variables in each arithmetic operation.
    pub mentions: BTreeMap<String, Variables>,
}

#[derive(Default)]
pub struct Block {
    pub writes: Option<&'static str>,
    pub reads: Variables,
    pub exprs: BTreeSet<String>,
}

impl Sample {
    pub fn new(seed: u64) -> Self {
        let mut generator =
            Generator { rng: Rng::with_seed(seed), sample: Self::default(), block: Block::default() };
        let (text, finals) = generator.sequence(1 + seed as u32 % 5, Vec::new());
        Self { text, finals, ..generator.sample }
    }
}

struct Generator {
    rng: Rng,
    sample: Sample,
    /// The block that is being written.
    block: Block,
}

impl Generator {
    /// Like `statement`, this takes the labels that flow into it, and gives those that flow out.
    fn sequence(&mut self, depth: u32, mut open: Vec<usize>) -> (String, Vec<usize>) {
        let mut texts = vec![String::new(); self.rng.usize(1..=4)];
        for text in &mut texts {
            (*text, open) = self.statement(depth, open);
        }
        (texts.join("; "), open)
    }

    fn statement(&mut self, depth: u32, open: Vec<usize>) -> (String, Vec<usize>) {
        match self.rng.u8(..if depth == 0 { 3 } else { 9 }) {
            0 => self.finish_block("skip".to_owned(), &open),
            1 | 2 => {
                let (variable, (value, _)) = (self.variable(), self.arithmetic(2));
                self.block.writes = Some(variable);
                self.finish_block(format!("{variable} := {value}"), &open)
            }
            3 | 4 => {
                let (test, label) = self.test(&open);
                let (yes, one) = self.statement(depth - 1, label.clone());
                let (no, other) = self.statement(depth - 1, label);
                (format!("if {test} then {yes} else {no}"), [one, other].concat())
            }
            5 | 6 => {
                let (test, label) = self.test(&open);
                let (body, ends) = self.statement(depth - 1, label.clone());
                self.sample.flow.extend(ends.iter().map(|&end| (end, label[0])));
                (format!("while {test} do {body}"), label)
            }
            brackets => {
                let (text, open) = self.sequence(depth - 1, open);
                (if brackets == 7 { format!("{{{text}}}") } else { format!("({text})") }, open)
            }
        }
    }

    fn test(&mut self, open: &[usize]) -> (String, Vec<usize>) {
        let text = self.boolean(2);
        self.finish_block(text, open)
    }

    fn finish_block(&mut self, text: String, open: &[usize]) -> (String, Vec<usize>) {
        self.sample.blocks.push(std::mem::take(&mut self.block));
        let label = self.sample.blocks.len();
        self.sample.flow.extend(open.iter().map(|&from| (from, label)));
        (if self.rng.bool() { format!("[{text}]^{label}") } else { text }, vec![label])
    }

    fn boolean(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 3 } else { 6 }) {
            0 => self.pick(&["true", "false"]).to_owned(),
            1 | 2 => {
                let relation = self.pick(&["<", "<=", ">", ">=", "==", "!=", "="]);
                format!("{} {relation} {}", self.arithmetic(1).0, self.arithmetic(1).0)
            }
            3 => format!("not {}", self.boolean(depth - 1)),
            _ => format!(
                "({} {} {})",
                self.boolean(depth - 1),
                self.pick(&["and", "or"]),
                self.boolean(depth - 1)
            ),
        }
    }

    /// The choices are few, so that expressions recur.
    fn arithmetic(&mut self, depth: u32) -> (String, Variables) {
        if depth > 0 && self.rng.u8(..3) > 0 {
            let ((left, some), (right, others)) = (self.arithmetic(depth - 1), self.arithmetic(depth - 1));
            let text = format!("({left} {} {right})", self.pick(&["+", "+", "+", "-", "*", "/"]));
            self.block.exprs.insert(text.clone());
            self.sample.mentions.insert(text.clone(), &some | &others);
            return (text, &some | &others);
        }
        if self.rng.u8(..4) == 0 {
            return ("1".to_owned(), Variables::new());
        }
        let variable = self.variable();
        self.block.reads.insert(variable);
        (variable.to_owned(), Variables::from([variable]))
    }

    fn variable(&mut self) -> &'static str {
        self.pick(&["a", "a'", "B", "x_1"])
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}
