//! JUnit XML: one test case for each job.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::model::JobRecord;
use super::plain::{details, headline};
use super::{Report, printable};
use crate::finding::{Finding, Severity};

type Xml<'a> = Writer<&'a mut dyn Write>;

pub(super) fn write(report: &Report, fail_on: Severity, out: &mut dyn Write) -> io::Result<()> {
    let is_failure = |job: &&JobRecord| {
        findings_of(report, job)
            .iter()
            .any(|finding| finding.severity >= fail_on)
    };
    let counts = [
        ("tests", report.jobs.len() + report.skipped.len()),
        ("failures", report.jobs.iter().filter(is_failure).count()),
        ("errors", report.failed.len()),
        ("skipped", report.skipped.len()),
    ];
    let counts = counts.map(|(name, count)| (name, count.to_string()));
    let attributes = || {
        [("name", "wavediff")]
            .into_iter()
            .chain(counts.iter().map(|(name, count)| (*name, count.as_str())))
    };
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .with_attributes(attributes().take(4))
        .write_inner_content(|xml| {
            xml.create_element("testsuite")
                .with_attributes(attributes())
                .write_inner_content(|xml| {
                    report
                        .jobs
                        .iter()
                        .try_for_each(|job| write_job(report, job, fail_on, xml))?;
                    report.skipped.iter().try_for_each(|line| {
                        test_case(&line.file, &format!("RUN line {}", line.line), xml, |xml| {
                            element("skipped", Some(&line.reason), "", xml)
                        })
                    })
                })?;
            Ok(())
        })?;
    writeln!(xml.get_mut())
}

fn findings_of<'a>(report: &'a Report, job: &JobRecord) -> &'a [Finding] {
    let start = report
        .findings
        .partition_point(|finding| finding.job < job.id);
    &report.findings[start..]
        [..report.findings[start..].partition_point(|finding| finding.job == job.id)]
}

fn write_job(report: &Report, job: &JobRecord, fail_on: Severity, xml: &mut Xml) -> io::Result<()> {
    let (grave, mild): (Vec<_>, Vec<_>) = findings_of(report, job)
        .iter()
        .partition(|finding| finding.severity >= fail_on);
    let describe = |findings: &[&Finding]| {
        let one = |finding: &&Finding| {
            format!(
                "{}[{}]: {}\n",
                finding.severity.name(),
                finding.rule,
                details(finding)
            )
        };
        findings.iter().map(one).collect::<Vec<_>>().join("\n")
    };
    let failed = report
        .failed
        .binary_search_by_key(&job.id, |failed| failed.job)
        .map(|index| &report.failed[index]);
    test_case(
        &job.file,
        if job.flags.is_empty() {
            "its own target"
        } else {
            &job.flags
        },
        xml,
        |xml| {
            if let Ok(failed) = failed {
                element("error", failed.message.lines().next(), &failed.message, xml)?;
            }
            if let Some(first) = grave.first() {
                element("failure", Some(&headline(first)), &describe(&grave), xml)?;
            }
            if mild.is_empty() {
                Ok(())
            } else {
                element("system-out", None, &describe(&mild), xml)
            }
        },
    )
}

fn test_case(
    file: &str,
    name: &str,
    xml: &mut Xml,
    inside: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let (file, name) = (printable(file), printable(name));
    xml.create_element("testcase")
        .with_attributes([("classname", file.as_str()), ("name", &name)])
        .write_inner_content(inside)?;
    Ok(())
}

fn element(name: &str, message: Option<&str>, text: &str, xml: &mut Xml) -> io::Result<()> {
    let message = message.map(printable);
    let element = xml
        .create_element(name)
        .with_attributes(message.as_deref().map(|message| ("message", message)));
    element.write_text_content(BytesText::new(&printable(text)))?;
    Ok(())
}
