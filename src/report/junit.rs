//! JUnit XML: one test case for each job. A job passes only if all of it was checked.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::model::JobRecord;
use super::plain::{details, headline};
use super::{Report, counted, one_line, printable, text};
use crate::finding::{Finding, is_unread_function};

type Xml<'a> = Writer<&'a mut dyn Write>;

#[derive(Default)]
struct Case {
    file: String,
    name: String,
    error: Option<Message>,
    failure: Option<Message>,
    skipped: Option<Message>,
    output: String,
}

struct Message {
    headline: String,
    details: String,
}

impl Message {
    fn new(text: &str) -> Message {
        Message {
            headline: text.lines().next().unwrap_or_default().to_owned(),
            details: text.to_owned(),
        }
    }

    fn of_findings(findings: &[&Finding]) -> Option<Message> {
        Some(Message {
            headline: headline(findings.first()?),
            details: describe(findings),
        })
    }
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let cases = cases(report);
    let count = |has: fn(&Case) -> bool| cases.iter().filter(|case| has(case)).count().to_string();
    let counts = [
        ("name", "wavediff".to_owned()),
        ("tests", cases.len().to_string()),
        ("failures", count(|case| case.failure.is_some())),
        ("errors", count(|case| case.error.is_some())),
        ("skipped", count(|case| case.skipped.is_some())),
    ];
    let attributes = || counts.iter().map(|(name, value)| (*name, value.as_str()));
    let mut summary = anstream::StripStream::new(Vec::new());
    text::write_summary(report, false, &mut summary)?;
    let summary = String::from_utf8_lossy(&summary.into_inner()).into_owned();

    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .with_attributes(attributes().take(4))
        .write_inner_content(|xml| {
            xml.create_element("testsuite")
                .with_attributes(attributes())
                .write_inner_content(|xml| {
                    for case in &cases {
                        write_case(case, xml)?;
                    }
                    write_output(&summary, xml)
                })?;
            Ok(())
        })?;
    writeln!(xml.get_mut())
}

fn cases(report: &Report) -> Vec<Case> {
    let mut cases: Vec<_> = report
        .jobs
        .iter()
        .map(|job| case_of_job(report, job))
        .collect();
    for line in &report.skipped {
        cases.push(Case {
            file: line.file.clone(),
            name: match line.line {
                0 => "a compiler option".to_owned(),
                number => format!("RUN line {number}"),
            },
            skipped: Some(Message::new(&line.reason)),
            ..Case::default()
        });
    }
    let problems = report.problems();
    if !problems.is_empty() {
        cases.push(Case {
            file: "wavediff".to_owned(),
            name: "the whole run".to_owned(),
            error: Some(Message::new(&problems.join("\n"))),
            ..Case::default()
        });
    }
    cases
}

fn findings_of<'a>(report: &'a Report, job: &JobRecord) -> &'a [Finding] {
    let start = report
        .findings
        .partition_point(|finding| finding.job < job.id);
    let rest = &report.findings[start..];
    &rest[..rest.partition_point(|finding| finding.job == job.id)]
}

fn case_of_job(report: &Report, job: &JobRecord) -> Case {
    let (grave, others): (Vec<_>, Vec<_>) = findings_of(report, job)
        .iter()
        .partition(|finding| finding.severity >= report.fail_on);
    let (unread, mild): (Vec<_>, Vec<_>) = others
        .into_iter()
        .partition(|finding| is_unread_function(finding));
    let mut case = Case {
        file: job.file.clone(),
        name: name(job),
        error: Message::of_findings(&unread),
        failure: Message::of_findings(&grave),
        skipped: None,
        output: describe(&mild),
    };
    if let Ok(index) = report
        .failed
        .binary_search_by_key(&job.id, |failed| failed.job)
    {
        case.error = Some(Message::new(&report.failed[index].message));
        case.output += &describe(&unread);
    }
    // A gap that the user accepted fails nothing, and is no pass either.
    if case.error.is_none() && case.failure.is_none() {
        if job.unchecked > 0 {
            let functions = counted(job.unchecked, "function");
            case.skipped = Some(Message::new(&format!("{functions} could not be read")));
        } else if job.functions == 0 {
            case.skipped = Some(Message::new("no function was checked"));
        }
    }
    case
}

fn name(job: &JobRecord) -> String {
    let target = if job.flags.is_empty() {
        "its own target"
    } else {
        &job.flags
    };
    match job.object {
        Some(number) => format!("{target}, code object {number}"),
        None => target.to_owned(),
    }
}

fn describe(findings: &[&Finding]) -> String {
    let one = |finding: &&Finding| {
        format!(
            "{}[{}]: {}\n",
            finding.severity.name(),
            finding.rule,
            details(finding)
        )
    };
    findings.iter().map(one).collect::<Vec<_>>().join("\n")
}

fn write_case(case: &Case, xml: &mut Xml) -> io::Result<()> {
    let (file, name) = (one_line(&case.file), one_line(&case.name));
    let results = [
        ("error", &case.error),
        ("failure", &case.failure),
        ("skipped", &case.skipped),
    ];
    xml.create_element("testcase")
        .with_attributes([("classname", file.as_str()), ("name", &name)])
        .write_inner_content(|xml| {
            for (element, message) in results {
                let Some(message) = message else { continue };
                xml.create_element(element)
                    .with_attribute(("message", one_line(&message.headline).as_str()))
                    .write_text_content(BytesText::new(&printable(&message.details)))?;
            }
            write_output(&case.output, xml)
        })?;
    Ok(())
}

fn write_output(text: &str, xml: &mut Xml) -> io::Result<()> {
    if !text.is_empty() {
        xml.create_element("system-out")
            .write_text_content(BytesText::new(&printable(text)))?;
    }
    Ok(())
}
