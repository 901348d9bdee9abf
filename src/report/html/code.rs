//! Code side by side, with each wait linked to its producer and its consumer.

use maud::{Markup, html};

use crate::report::counted;
use crate::triage::listing::{Cell, Link, Row, with_folds};

/// A wait can serve dozens of loads; the most binding come first.
const MAX_LINKS: usize = 3;

/// `id` is unique in the page.
pub(super) fn side_by_side(id: &str, headings: [&str; 2], rows: &[Row]) -> Markup {
    html! {
        .code { table {
            colgroup { col.number; col; col.number; col; }
            thead { tr { @for heading in headings { th colspan="2" { (heading) } } } }
            @for (folded, row) in with_folds(rows.iter()) {
                @if folded > 0 { tr.gap { td colspan="4" { "⋯ " (counted(folded as u64, "line")) } } }
                tr.changed[row.is_marked()].focus[row.is_focus] {
                    @for (side, cell) in ["old", "new"].into_iter().zip(row.cells()) {
                        @match cell {
                            Some(cell) => (line(&format!("{id}-{side}"), side, cell)),
                            None => { td.number {} td.absent {} }
                        }
                    }
                }
            }
        } }
    }
}

fn line(prefix: &str, side: &str, cell: &Cell) -> Markup {
    let mut links: Vec<_> = cell.links.iter().collect();
    links.sort_by_key(|link| !link.is_missing);
    html! {
        td.number { (cell.number) }
        td class=(side) id={ (prefix) "-" (cell.number) } {
            (cell.text)
            @for each in links.iter().take(MAX_LINKS) { (link(prefix, each)) }
            @if links.len() > MAX_LINKS { span.link { "and " (links.len() - MAX_LINKS) " more" } }
        }
    }
}

pub(super) fn link(prefix: &str, link: &Link) -> Markup {
    let end = |role: &str, number: usize| html! { a class=(role) href={ "#" (prefix) "-" (number) } { (role) " " (number) } };
    html! {
        span.link.missing[link.is_missing] {
            @if link.is_missing { "needs " }
            (link.wait) ": "
            @if let Some(producer) = link.producer { (end("producer", producer)) " → " }
            @match link.consumer {
                Some(consumer) => (end("consumer", consumer)),
                None => "for no register",
            }
        }
    }
}
