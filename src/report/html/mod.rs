//! One self-contained page. It reads without its script, which only filters and highlights.
//!
//! All text goes through `maud`, which escapes it; nothing from an input reaches the script, the
//! style sheet or an id.

mod check;
mod code;
mod triage;

use std::collections::BTreeSet;
use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(super) use check::write;
pub(super) use triage::write as write_triage;

use super::printable;
use super::triage::wording::{count, number};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

fn write_page(title: &str, body: Markup, out: &mut dyn Write) -> io::Result<()> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "wavediff: " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                main { (body) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    writeln!(out, "{}", printable(&page.into_string()))
}

/// A sentence in which backquotes mark code.
fn prose(text: &str) -> Markup {
    html! {
        @for (index, piece) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// A name from an input, kept from reordering the text around it.
fn name(text: &str) -> Markup {
    html! { bdi.name { (text) } }
}

/// A count that is also a switch for the groups of one kind.
struct Switch {
    kind: &'static str,
    label: &'static str,
    tone: &'static str,
    count: usize,
    /// The page has groups for it to hide.
    is_live: bool,
}

fn filters<'a>(
    switches: impl Iterator<Item = Switch>,
    cpus: impl Iterator<Item = &'a String>,
) -> Markup {
    let cpus: BTreeSet<_> = cpus.collect();
    html! {
        .switches {
            @for switch in switches {
                label class={ "switch " (switch.tone) } {
                    @if switch.is_live { input type="checkbox" checked value=(switch.kind); }
                    b { (number(switch.count)) } " " (switch.label)
                }
            }
        }
        .filters {
            input #search type="search" placeholder="Filter by file, function or cause" aria-label="Filter";
            select #cpu aria-label="GPU" {
                option value="" { "All GPUs" }
                @for cpu in cpus { option { (cpu) } }
            }
            output #shown {}
        }
    }
}

/// A row of the table of passes and checks.
fn row(title: &str, counts: [(u64, &str); 4]) -> Markup {
    html! { tr { th.words { (title) } @for (count, verdict) in counts { td { (number(count as usize)) " " (verdict) } } } }
}

fn replay(command: &str) -> Markup {
    html! { @if !command.is_empty() { pre.replay { (command) } } }
}

fn skipped(lines: &[crate::driver::Skipped]) -> Markup {
    html! {
        @if !lines.is_empty() {
            details.skipped {
                summary { (count(lines.len(), "skipped RUN line")) }
                ul { @for line in lines { li { (name(&line.file)) ":" (line.line) ": " (line.reason) } } }
            }
        }
    }
}
