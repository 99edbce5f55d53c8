//! Reads a jq path expression, or gives up.

use regex::Regex;
use serde_json::Value;

use super::{Condition, Filter, Test};

const MAX_DEPTH: usize = 16;

impl Filter {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser { rest: text, depth: 0 };
        parser.pipe().filter(|_| parser.rest.trim().is_empty())
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn pipe(&mut self) -> Option<Filter> {
        let comma = |parser: &mut Self| parser.separated(",", Self::term).map(Filter::Comma);
        self.separated("|", comma).map(Filter::Pipe)
    }

    fn term(&mut self) -> Option<Filter> {
        let mut steps = Vec::new();
        if self.eat("select") {
            steps.push(Filter::Select(self.in_parentheses(Self::condition)?));
        } else if !self.rest.trim_start().starts_with('.') {
            steps.push(self.in_parentheses(Self::pipe)?);
        }
        loop {
            let step = if self.eat("[") {
                self.subscript()?
            } else if !self.eat(".") {
                return Some(Filter::Pipe(steps));
            } else if self.rest.starts_with('"') {
                Filter::Key(self.string()?)
            } else if self.rest.starts_with('.') {
                return None;
            } else {
                match self.take_while(|c| c.is_ascii_alphanumeric() || c == '_') {
                    "" => continue,
                    name => Filter::Key(name.to_owned()),
                }
            };
            steps.push(if self.eat("?") { Filter::Try(Box::new(step)) } else { step });
        }
    }

    fn subscript(&mut self) -> Option<Filter> {
        if self.eat("]") {
            return Some(Filter::Each);
        }
        let step = match self.literal()? {
            Value::String(key) => Filter::Key(key),
            other => Filter::Index(other.as_i64()?),
        };
        self.eat("]").then_some(step)
    }

    /// A pipe binds more loosely than `and` and `or`, so it can only start or end a condition.
    fn condition(&mut self) -> Option<Condition> {
        let mut ahead = *self;
        let piped = ahead.term().filter(|_| ahead.eat("|")).and_then(|path| ahead.function(path));
        let mut condition = if let Some(piped) = piped {
            *self = ahead;
            piped
        } else {
            let all = |parser: &mut Self| parser.separated("and", Self::comparison).map(Condition::All);
            Condition::Any(self.separated("or", all)?)
        };
        if self.eat("|") {
            condition = self.eat("not").then(|| Condition::Not(Box::new(condition)))?;
        }
        Some(condition)
    }

    fn comparison(&mut self) -> Option<Condition> {
        match self.rest.trim_start().chars().next()? {
            '(' => return self.in_parentheses(Self::condition),
            '.' => {}
            _ => return self.function(Filter::Pipe(Vec::new())),
        }
        let path = self.term()?;
        let test = if self.eat("==") {
            Test::Equals(self.literal()?)
        } else if self.eat("!=") {
            Test::Differs(self.literal()?)
        } else {
            Test::IsTruthy
        };
        Some(Condition::Test(Box::new(path), test))
    }

    fn function(&mut self, input: Filter) -> Option<Condition> {
        self.rest = self.rest.trim_start();
        let name = self.take_while(|c| c.is_ascii_alphabetic());
        let argument = self.in_parentheses(Self::string)?;
        let matches = |pattern: String| Regex::new(&pattern).ok().map(Test::Matches);
        let test = match name {
            "has" => Test::Has(argument),
            "test" => matches(argument)?,
            "contains" => matches(regex::escape(&argument))?,
            "startswith" => matches(format!("^{}", regex::escape(&argument)))?,
            "endswith" => matches(format!("{}$", regex::escape(&argument)))?,
            _ => return None,
        };
        Some(Condition::Test(Box::new(input), test))
    }

    fn string(&mut self) -> Option<String> {
        self.literal()?.as_str().map(str::to_owned)
    }

    fn literal(&mut self) -> Option<Value> {
        self.rest = self.rest.trim_start();
        if !self.rest.starts_with('"') {
            return self.take_while(|c| c.is_ascii_alphanumeric() || c == '-' || c == '.').parse().ok();
        }
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next()?.ok()?;
        self.rest = self.rest.get(values.byte_offset()..)?;
        Some(value)
    }

    fn in_parentheses<T>(&mut self, inner: impl Fn(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH || !self.eat("(") {
            return None;
        }
        self.depth += 1;
        let parsed = inner(self)?;
        self.depth -= 1;
        self.eat(")").then_some(parsed)
    }

    fn separated<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
