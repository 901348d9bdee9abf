//! Picks the dumps of machine functions out of a compiler's standard error.

use crate::llvm::{Error, Stage};

/// No real function comes near this, and a compiler that never ends a dump must not fill our memory.
const MAX_DUMP_BYTES: usize = 1 << 28;

pub(super) struct Dump {
    pub stage: Stage,
    /// Empty for an unnamed function.
    pub function: String,
    /// GlobalISel gave up on the function.
    pub has_failed: bool,
    pub text: String,
}

/// What one line of standard error turned out to be.
pub(super) enum Line {
    Message,
    InDump,
    EndOf(Dump),
}

/// ```text
/// dump := ["# "] "*** IR Dump " ("Before" | "After") title "(" pass ")" ... newline
///         "# Machine code for function " name ": " properties newline
///         lines
///         "# End machine code for function " name "."
/// ```
#[derive(Default)]
pub(super) struct Dumps {
    /// The stage that the last line announced.
    announced: Option<Stage>,
    open: Option<Dump>,
}

impl Dumps {
    pub fn take(&mut self, line: &str) -> Result<Line, Error> {
        if let Some(mut dump) = self.open.take() {
            if line.starts_with("# End machine code for function ") {
                return Ok(Line::EndOf(dump));
            }
            // A compiler that dies in the middle of a dump says why in the lines that follow.
            if line.starts_with("LLVM ERROR") || line.starts_with("Stack dump:") {
                return Ok(Line::Message);
            }
            if dump.text.len() > MAX_DUMP_BYTES {
                return Err(Error::Stopped(format!(
                    "the compiler's dump of `{}` does not end",
                    dump.function
                )));
            }
            dump.text.push_str(line);
            self.open = Some(dump);
            return Ok(Line::InDump);
        }
        if let Some(stage) = self.announced.take()
            && let Some(title) = line.strip_prefix("# Machine code for function ")
            && let Some((function, properties)) = title.rsplit_once(": ")
        {
            self.open = Some(Dump {
                stage,
                function: function.to_owned(),
                has_failed: properties.contains("FailedISel"),
                text: String::new(),
            });
            return Ok(Line::InDump);
        }
        self.announced = announced_stage(line);
        if self.announced.is_some() || line.trim().is_empty() {
            return Ok(Line::InDump);
        }
        Ok(Line::Message)
    }
}

fn announced_stage(line: &str) -> Option<Stage> {
    let title = line.trim_start_matches("# ").strip_prefix("*** IR Dump ")?;
    let is_after = title.starts_with("After");
    let (pass, _) = title.split_once('(')?.1.split_once(')')?;
    let is_it = |stage: &Stage| stage.pass() == pass && stage.is_after() == is_after;
    Stage::ALL.into_iter().find(is_it)
}
