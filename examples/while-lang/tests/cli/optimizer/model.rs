//! Random programs as text and as closures that run them. This uses nothing of the library.

use fastrand::Rng;

pub const NAMES: [&str; 4] = ["a", "b", "c", "d"];
pub const NUMBERS: [i64; 9] = [0, 0, 1, 1, 2, 3, -1, i64::MIN, i64::MAX];

#[derive(Debug, PartialEq)]
pub enum Stop {
    DivisionByZero,
    OutOfSteps,
}

pub struct State {
    pub values: [i64; 4],
    pub steps_left: u64,
}

pub type Meaning<T> = Box<dyn Fn(&mut State) -> Result<T, Stop>>;
type Phrase<T> = (String, Meaning<T>);

pub struct Model {
    rng: Rng,
    pub blocks: u64,
}

impl Model {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), blocks: 0 }
    }

    pub fn sequence(&mut self, depth: u32) -> Phrase<()> {
        let (texts, parts): (Vec<_>, Vec<_>) = (0..self.rng.u8(1..6)).map(|_| self.statement(depth)).unzip();
        (format!("{{{}}}", texts.join("; ")), Box::new(move |s| parts.iter().try_for_each(|part| part(s))))
    }

    fn statement(&mut self, depth: u32) -> Phrase<()> {
        match self.rng.u8(..if depth == 0 { 6 } else { 12 }) {
            0 => self.block(("skip".to_owned(), Box::new(|_| Ok(())))),
            1..6 => {
                let (slot, (text, value)) = (self.rng.usize(..4), self.number(2));
                let assign: Meaning<()> = Box::new(move |s| value(s).map(|value| s.values[slot] = value));
                self.block((format!("{} := {text}", NAMES[slot]), assign))
            }
            6 | 7 => {
                let ((b, test), (s1, yes), (s2, no)) =
                    (self.test(), self.statement(depth - 1), self.sequence(depth - 1));
                (
                    format!("if {b} then {s1} else {s2}"),
                    Box::new(move |s| if test(s)? { yes(s) } else { no(s) }),
                )
            }
            8 | 9 => {
                let ((b, test), (text, body)) = (self.test(), self.sequence(depth - 1));
                let repeat = move |s: &mut State| {
                    while test(s)? {
                        body(s)?;
                    }
                    Ok(())
                };
                (format!("while {b} do {text}"), Box::new(repeat))
            }
            _ => self.sequence(depth - 1),
        }
    }

    fn test(&mut self) -> Phrase<bool> {
        let condition = self.condition(2);
        self.block(condition)
    }

    fn block<T: 'static>(&mut self, (text, meaning): Phrase<T>) -> Phrase<T> {
        self.blocks += 1;
        let counted = move |s: &mut State| {
            s.steps_left = s.steps_left.checked_sub(1).ok_or(Stop::OutOfSteps)?;
            meaning(s)
        };
        (if self.rng.bool() { format!("[{text}]^{}", self.blocks) } else { text }, Box::new(counted))
    }

    fn condition(&mut self, depth: u32) -> Phrase<bool> {
        let choice = self.rng.u8(..if depth == 0 { 6 } else { 9 });
        if choice < 6 {
            let relations =
                [("<", 0b001), ("=", 0b010), ("<=", 0b011), (">", 0b100), ("!=", 0b101), (">=", 0b110)];
            let (op, orderings) = relations[usize::from(choice)];
            let ((l, left), (r, right)) = (self.number(1), self.number(1));
            let holds = move |s: &mut State| Ok(orderings >> (left(s)?.cmp(&right(s)?) as i8 + 1) & 1 == 1);
            return (format!("{l} {op} {r}"), Box::new(holds));
        }
        let ((l, left), (r, right)) = (self.condition(depth - 1), self.condition(depth - 1));
        match choice {
            6 => (format!("not {l}"), Box::new(move |s| Ok(!left(s)?))),
            7 => (format!("({l} and {r})"), Box::new(move |s| Ok(left(s)? && right(s)?))),
            _ => (format!("({l} or {r})"), Box::new(move |s| Ok(left(s)? || right(s)?))),
        }
    }

    fn number(&mut self, depth: u32) -> Phrase<i64> {
        if depth > 0 && self.rng.bool() {
            let ((l, left), (r, right)) = (self.number(depth - 1), self.number(depth - 1));
            let op = self.rng.choice(['+', '+', '-', '-', '*', '*', '/']).unwrap();
            let exact = move |a: i128, b: i128| match op {
                '+' => Ok(a + b),
                '-' => Ok(a - b),
                '*' => Ok(a * b),
                _ => a.checked_div(b).ok_or(Stop::DivisionByZero),
            };
            let wrapped = move |s: &mut State| Ok(exact(left(s)?.into(), right(s)?.into())? as i64);
            return (format!("({l} {op} {r})"), Box::new(wrapped));
        }
        if self.rng.bool() {
            let slot = self.rng.usize(..4);
            return (NAMES[slot].to_owned(), Box::new(move |s| Ok(s.values[slot])));
        }
        let value = self.rng.choice(NUMBERS).unwrap();
        (value.cast_unsigned().to_string(), Box::new(move |_| Ok(value)))
    }
}
