//! The commands of a lit test, with its own substitutions and conditions applied.
//!
//! The rules are those of "Substitutions" in LLVM's testing guide. `%s` and the other substitutions
//! of lit itself are left as they are.

/// The features that hold in a `%if`. All others do not, as for a release build with no extras.
const FEATURES: &[&str] = &["true", "amdgpu-registered-target", "shell", "system-linux"];
/// Substitutions that hold each other twice would grow without bound.
const MAX_COMMAND_BYTES: usize = 1 << 16;
const MAX_NESTING: usize = 64;

pub(super) struct Command {
    /// Where it starts, from 1.
    pub line: u32,
    /// Or what lit would object to.
    pub text: Result<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keyword {
    Run,
    Define,
    Redefine,
}

/// One keyword's text, with the lines that continue it.
struct Directive {
    keyword: Keyword,
    line: u32,
    text: String,
}

pub(super) fn commands(text: &str) -> Vec<Command> {
    let mut substitutions = Substitutions::default();
    let mut commands = Vec::new();
    for Directive {
        keyword,
        line,
        text,
    } in directives(text)
    {
        let command = if text.ends_with('\\') {
            Err("it ends in `\\`, but no line continues it".to_owned())
        } else if keyword == Keyword::Run {
            substitutions
                .apply(text)
                .and_then(|text| choose_branches(&text))
        } else {
            match substitutions.define(keyword, &text) {
                Ok(()) => continue,
                Err(problem) => Err(problem),
            }
        };
        commands.push(Command {
            line,
            text: command,
        });
    }
    commands
}

/// A keyword counts only at the start of a comment, which leaves out the lines that people switch off
/// as `XUN:` or `FIXME-RUN:`.
fn directives(text: &str) -> Vec<Directive> {
    const KEYWORDS: [(&str, Keyword); 3] = [
        ("RUN:", Keyword::Run),
        ("DEFINE:", Keyword::Define),
        ("REDEFINE:", Keyword::Redefine),
    ];
    let mut directives: Vec<Directive> = Vec::new();
    for (text, line) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let Some(comment) = text.trim().strip_prefix([';', '#', '/']) else {
            continue;
        };
        let comment = comment.trim_start_matches([';', '#', '/', ' ', '\t']);
        if comment == "END." {
            break;
        }
        let Some(&(word, keyword)) = KEYWORDS.iter().find(|(word, _)| comment.starts_with(word))
        else {
            continue;
        };
        let text = &comment[word.len()..];
        match directives.last_mut() {
            Some(open) if open.keyword == keyword && open.text.ends_with('\\') => {
                open.text.pop();
                if keyword == Keyword::Run {
                    open.text.push_str(text);
                } else {
                    open.text = format!("{} {}", open.text.trim_end(), text.trim_start());
                }
            }
            _ => directives.push(Directive {
                keyword,
                line,
                text: text.to_owned(),
            }),
        }
    }
    directives
}

/// Each name with its value, in the order of their definitions.
#[derive(Default)]
struct Substitutions(Vec<(String, String)>);

impl Substitutions {
    /// ```text
    /// definition := "%{" name "}" "=" value
    /// ```
    fn define(&mut self, keyword: Keyword, definition: &str) -> Result<(), String> {
        let parts = definition
            .split_once('=')
            .map(|(name, value)| (name.trim(), value.trim()));
        let Some((name, value)) =
            parts.filter(|(name, _)| name.starts_with("%{") && name.ends_with('}'))
        else {
            return Err("it is not of the form `%{name} = value`".to_owned());
        };
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some(_) if keyword == Keyword::Define => {
                return Err(format!("it defines {name} again"));
            }
            Some((_, old)) => *old = value.to_owned(),
            // A test may redefine what its suite's configuration defines, which we do not see.
            None => self.0.push((name.to_owned(), value.to_owned())),
        }
        Ok(())
    }

    /// The latest is applied first, so that a value may use those defined before it.
    fn apply(&self, mut command: String) -> Result<String, String> {
        for (name, value) in self.0.iter().rev() {
            if command.matches(name).count() * value.len() + command.len() > MAX_COMMAND_BYTES {
                return Err("its substitutions make it too long".to_owned());
            }
            command = command.replace(name, value);
        }
        Ok(command)
    }
}

fn choose_branches(mut command: &str) -> Result<String, String> {
    match branch_text(&mut command, 0) {
        Some(text) if command.is_empty() => Ok(text),
        _ => Err("its %if is malformed".to_owned()),
    }
}

/// Takes `rest` up to a `%}` that closes nothing in it, and gives that with each `%if` decided.
///
/// ```text
/// text := {plain | "%if" condition "%{" text "%}" ["%else" "%{" text "%}"]}
/// ```
fn branch_text(rest: &mut &str, depth: usize) -> Option<String> {
    if depth > MAX_NESTING {
        return None;
    }
    let branch = |rest: &mut &str| {
        let text = branch_text(rest, depth + 1)?;
        *rest = rest.strip_prefix("%}")?;
        Some(text)
    };
    let mut text = String::new();
    while !rest.is_empty() && !rest.starts_with("%}") {
        if let Some(after) = rest.strip_prefix("%if ") {
            let condition;
            (condition, *rest) = after.split_once("%{")?;
            let (then, mut otherwise) = (branch(rest)?, String::new());
            if let Some(after) = rest.trim_start().strip_prefix("%else") {
                *rest = after.trim_start().strip_prefix("%{")?;
                otherwise = branch(rest)?;
            }
            text += if holds(condition)? { &then } else { &otherwise };
        } else {
            let next = rest.chars().next()?;
            text.push(next);
            *rest = rest.strip_prefix("%%").unwrap_or(&rest[next.len_utf8()..]);
        }
    }
    Some(text)
}

fn holds(mut condition: &str) -> Option<bool> {
    let value = any_holds(&mut condition, 0)?;
    condition.trim().is_empty().then_some(value)
}

/// ```text
/// any := term {("&&" | "||") term}, where "&&" binds tighter
/// ```
fn any_holds(rest: &mut &str, depth: usize) -> Option<bool> {
    let (mut earlier, mut current) = (false, term_holds(rest, depth)?);
    loop {
        if eat(rest, "&&") {
            current &= term_holds(rest, depth)?;
        } else if eat(rest, "||") {
            earlier |= current;
            current = term_holds(rest, depth)?;
        } else {
            return Some(earlier || current);
        }
    }
}

/// ```text
/// term := "!" term | "(" any ")" | feature
/// ```
fn term_holds(rest: &mut &str, depth: usize) -> Option<bool> {
    if depth > MAX_NESTING {
        return None;
    }
    if eat(rest, "!") {
        return Some(!term_holds(rest, depth + 1)?);
    }
    if eat(rest, "(") {
        let value = any_holds(rest, depth + 1)?;
        return eat(rest, ")").then_some(value);
    }
    let text = rest.trim_start();
    // A feature may hold a pattern in double braces, and that may hold anything.
    let mut braces = 0;
    let length = text.find(|c: char| {
        braces += i32::from(c == '{') - i32::from(c == '}');
        braces == 0 && (c.is_whitespace() || "&|()!".contains(c))
    });
    let feature;
    (feature, *rest) = text.split_at(length.unwrap_or(text.len()));
    (!feature.is_empty()).then(|| FEATURES.contains(&feature))
}

fn eat(rest: &mut &str, token: &str) -> bool {
    let after = rest.trim_start().strip_prefix(token);
    *rest = after.unwrap_or(rest);
    after.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each command with single spaces, or its problem after `error: `.
    fn read(text: &str) -> Vec<String> {
        let shown = |command: Command| match command.text {
            Ok(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
            Err(problem) => format!("error: {problem}"),
        };
        commands(text).into_iter().map(shown).collect()
    }

    #[test]
    fn a_substitution_has_the_value_that_it_has_at_the_run_line() {
        let text = "\u{feff}; DEFINE: %{gpu} = gfx900\r\n; DEFINE: %{go} = llc \\\r\n; DEFINE:   -mcpu=%{gpu}\r\n\
                    ; RUN: %{go} %s\r\n; REDEFINE: %{gpu} = gfx942\r\n; RUN: %{go} \\\r\n; RUN: -O0 %s\r\n\
                    ; END.\r\n; RUN: llc never";
        assert_eq!(
            read(text),
            ["llc -mcpu=gfx900 %s", "llc -mcpu=gfx942 -O0 %s"]
        );
    }

    #[test]
    fn a_condition_picks_one_branch() {
        for (command, expected) in [
            ("a %if asserts %{ b %} c", "a c"),
            ("%if amdgpu-registered-target %{ a %} %else %{ b %}", "a"),
            (
                "%if !shell || asserts %{ a %} %else %{ %if true %{ b %} c %}",
                "b c",
            ),
            ("%if shell || asserts && asserts %{ a %}", "a"),
            (
                "%if !(target={{(x86|arm).*}} && shell) %{ a %%if %}",
                "a %if",
            ),
            ("%if shell %{ a", "error: its %if is malformed"),
            ("%if shell && %{ a %}", "error: its %if is malformed"),
        ] {
            assert_eq!(read(&format!("# RUN: {command}")), [expected]);
        }
    }

    #[test]
    fn what_lit_would_refuse_is_reported() {
        for (text, problem) in [
            ("; RUN: llc \\", "no line continues it"),
            ("; DEFINE: gpu = x", "not of the form"),
            (
                "; DEFINE: %{a} = x\n; DEFINE: %{a} = y",
                "defines %{a} again",
            ),
        ] {
            assert!(read(text)[0].contains(problem), "{text}");
        }
        let doubling =
            (1..40).map(|n| format!("; DEFINE: %{{a{n}}} = %{{a{0}}}%{{a{0}}}\n", n - 1));
        let text = doubling.collect::<String>() + "; RUN: %{a39}";
        assert_eq!(read(&text), ["error: its substitutions make it too long"]);
    }
}
