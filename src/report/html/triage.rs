//! The page for `triage`.

use std::io::{self, Write};

use maud::{Markup, html};

use super::{Switch, code, filters, name, prose, replay, row, skipped, write_page};
use crate::report::coverage::verdicts;
use crate::report::triage::wording::{
    caveats, conclusion, count, extent, number, scope, sections, unjudged,
};
use crate::triage::{Class, Entry, Example, Group, Total, Triage};

pub(in crate::report) fn write(triage: &Triage, out: &mut dyn Write) -> io::Result<()> {
    let has_groups = |class| triage.groups.iter().any(|group| group.class == class);
    let switches = Class::ALL
        .into_iter()
        .filter(|class| triage.count(*class) > 0 || has_groups(*class))
        .map(|class| Switch {
            kind: class.phrase(),
            label: class.phrase(),
            tone: tone(class),
            count: triage.count(class),
            is_live: has_groups(class),
        });
    let verdict = conclusion(triage);
    let body = html! {
        h1.bad[triage.summary.regressions > 0] { (verdict) }
        p { (name(&triage.old)) " (old) against " (name(&triage.new)) " (new): " (scope(triage)) ". " (caveats(triage).unwrap_or_default()) }
        .wide { table.figures {
            @for (check, counts) in &triage.checks { (row(&format!("{} (new)", check.name()), verdicts(counts))) }
        } }
        @for sentence in &triage.not_checked { p { (sentence) } }
        (filters(switches, triage.groups.iter().flat_map(|group| &group.cpus)))
        @for (section_index, section) in sections(triage).iter().enumerate() {
            section {
                h2 { (section.title) }
                @for (index, each) in section.groups.iter().enumerate() {
                    (group(triage, each, &format!("g{section_index}-{index}"), section_index + index == 0))
                }
            }
        }
        @if !triage.unjudged.is_empty() {
            h2 { "Unjudged" }
            ul { @for reason in unjudged(triage) { li { (prose(&reason)) } } }
        }
        (totals(&triage.totals))
        (skipped(&triage.skipped))
    };
    write_page(&verdict, body, out)
}

fn tone(class: Class) -> &'static str {
    match class {
        Class::NewlyCrashes | Class::NewlyUnsafe => "bad",
        Class::NewlyUnproved | Class::CouldNotCompare => "doubtful",
        Class::NewlyFixed => "good",
        _ => "plain",
    }
}

fn group(triage: &Triage, group: &Group, id: &str, is_open: bool) -> Markup {
    html! {
        details class={ "group " (tone(group.class)) } data-kind=(group.class.phrase()) open[is_open] {
            summary { span.title { (prose(&group.title)) } " " span.extent { (extent(group)) } }
            @for (index, each) in group.examples.iter().enumerate() {
                (example(&triage.functions[each.member], each, &format!("{id}-{index}"), index == 0))
            }
            details.members {
                summary { "All of the group, on " (count(group.cpus.len(), "GPU")) }
                ul {
                    @for entry in group.members.iter().map(|member| &triage.functions[*member]) {
                        li.item data-cpu=[&entry.cpu] { span.place { (place(entry)) } }
                    }
                }
            }
        }
    }
}

fn place(entry: &Entry) -> Markup {
    html! {
        (name(&entry.file))
        @if let Some(function) = &entry.function { ": " (name(function)) }
        @if let Some(cpu) = &entry.cpu { " (" (cpu) ")" }
    }
}

fn example(entry: &Entry, example: &Example, id: &str, is_open: bool) -> Markup {
    let headings = if example.is_isolated {
        ["old, from the same MIR", "new, from the same MIR"]
    } else {
        ["old", "new"]
    };
    html! {
        details.example open[is_open] {
            summary { "Example: " (place(entry)) }
            @if let Some(message) = &example.message { p { (prose(message)) } }
            @if !example.code.is_empty() { (code::side_by_side(id, headings, &example.code)) }
            (replay(&entry.replay))
        }
    }
}

fn totals(totals: &[Total]) -> Markup {
    html! {
        h2 { "Totals" }
        .wide { table.figures {
            thead { tr { th {} th { "old" } th { "new" } th { "change" } th { "helped" } th { "hurt" } th.words { "worst cases" } } }
            @for total in totals {
                tr {
                    th.words { (total.name) }
                    @for figure in [number(total.old), number(total.new), total.difference(), number(total.helped), number(total.hurt)] {
                        td { (figure) }
                    }
                    td.words {
                        @for case in &total.worst {
                            div { (case.old) " → " (case.new) " in " (name(&case.file)) ": " (name(&case.function)) " (" (case.cpu) ")" }
                        }
                    }
                }
            }
        } }
    }
}
