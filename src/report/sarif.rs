//! SARIF 2.1.0, for code-scanning services.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Report;
use super::key::Key;
use super::plain::details;
use crate::driver;
use crate::finding::{Finding, Rule};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub(super) fn document(report: &Report) -> Value {
    let mut occurrences = BTreeMap::new();
    let results: Vec<_> = report
        .findings
        .iter()
        .map(|finding| result(finding, report, &mut occurrences))
        .collect();
    let failures = report.failed.iter().map(|job| {
        json!({ "level": "error", "message": message(&job.message), "locations": [location(&job.file, job.line)] })
    });
    let problems = report
        .problems()
        .into_iter()
        .map(|text| json!({ "level": "error", "message": message(&text) }));
    let notifications: Vec<_> = failures.chain(problems).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "wavediff",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": driver::rules().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": !report.is_incomplete(),
                "toolExecutionNotifications": notifications,
            }],
            "results": results,
            "properties": {
                "summary": report.summary,
                "passes": report.passes,
                "checks": report.checks,
                "checker": report.checker,
                "not_checked": report.not_checked,
            },
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": { "text": rule.summary },
        "defaultConfiguration": { "level": rule.severity.name() },
    })
}

/// In SARIF's plain text, braces are placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](") })
}

fn location(file: &str, line: Option<u32>) -> Value {
    let path = utf8_percent_encode(file.strip_prefix("./").unwrap_or(file), ESCAPED_IN_PATHS);
    let uri = format!(
        "{}{path}",
        if file.starts_with('/') { "file://" } else { "" }
    );
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line.unwrap_or(1).max(1) } } })
}

fn result(finding: &Finding, report: &Report, occurrences: &mut BTreeMap<Key, u32>) -> Value {
    let key = Key::of(
        finding,
        finding.file.clone(),
        report.job(finding.job).map_or("", |job| &job.flags),
    );
    let identity = json!(key).to_string();
    let stable = driver::digest(identity.as_bytes());
    // Services know the alerts of the first release by this hash, and match by the newest version
    // that two results share. A test holds it to what that release gave.
    let first = rustc_hash::FxBuildHasher.hash_one(identity);
    let occurrence = occurrences
        .entry(key)
        .and_modify(|count| *count += 1)
        .or_default();
    let mut place = location(&finding.file, finding.line);
    if let Some(function) = &finding.function {
        place["logicalLocations"] = json!([{ "name": function, "kind": "function" }]);
    }
    let sources: Vec<_> = finding
        .source
        .iter()
        .map(|source| location(&source.file, Some(source.line)))
        .collect();
    json!({
        "ruleId": finding.rule,
        "level": finding.severity.name(),
        "message": message(&details(finding)),
        "locations": [place],
        "relatedLocations": sources,
        "partialFingerprints": {
            "wavediff/v1": format!("{first:016x}:{occurrence}"),
            "wavediff/v2": format!("{stable}:{occurrence}"),
        },
        "properties": { "cpu": finding.cpu, "known_bug": finding.known_bug },
    })
}
