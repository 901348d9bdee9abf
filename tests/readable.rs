//! Many findings become few, in the order in which to read them, and nothing is lost on the way.

mod common;

use common::Scratch;
use serde_json::{Value, json};

fn kernel(name: &str, body: &str) -> String {
    let body = body
        .replace("; ", "\n")
        .replace("LOAD", "global_load_dword");
    format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n{name}:\n{body}\ns_endpgm\n")
}

/// Lines 3 to 5 load, and each side of a branch uses a result. The last load is for nobody.
const TWO_USES: &str = "LOAD v1, v0, s[0:1]; LOAD v2, v0, s[0:1]; LOAD v3, v0, s[0:1]; \
                        s_cbranch_vccz other; s_nop 0; v_mov_b32 v4, v1; s_endpgm; other:; v_mov_b32 v4, v2";

fn verify(scratch: &Scratch, more: &[&str]) -> Value {
    scratch
        .run(&[&["verify", "k.s", "--format=json"], more].concat())
        .json()
}

#[test]
fn findings_that_one_wait_cures_are_one() {
    let scratch = Scratch::new();
    scratch.write("k.s", kernel("k", TWO_USES));
    let report = verify(&scratch, &[]);
    assert_eq!(
        [&report["summary"]["errors"], &report["summary"]["grouped"]],
        [1, 1]
    );
    let finding = &report["findings"][0];
    assert_eq!(
        [
            &finding["line"],
            &finding["distance"],
            &finding["also"][0]["line"]
        ],
        [11, 2, 8]
    );
    assert_eq!(
        finding["cure"],
        json!({ "before_line": 6, "wait": "vmcnt(1)" })
    );
    let cured = TWO_USES.replace("s_cbranch", "s_waitcnt vmcnt(1); s_cbranch");
    scratch.write("k.s", kernel("k", &cured));
    assert_eq!(verify(&scratch, &[])["summary"]["errors"], 0);

    // No one place lies between each load and its use.
    let apart = "LOAD v1, v0, s[0:1]; v_mov_b32 v4, v1; LOAD v2, v0, s[0:1]; v_mov_b32 v4, v2";
    scratch.write("k.s", kernel("k", apart));
    assert_eq!(verify(&scratch, &[])["summary"]["errors"], 2);
}

#[test]
fn a_baseline_goes_by_single_findings_also_after_a_merge() {
    let scratch = Scratch::new();
    scratch.write("k.s", kernel("k", TWO_USES));
    scratch.write("report.json", verify(&scratch, &[]).to_string());
    scratch.run(&[
        "merge",
        "report.json",
        "--baseline=b.json",
        "--update-baseline",
    ]);
    let summary =
        |report: Value| ["errors", "baselined"].map(|name| report["summary"][name].clone());
    assert_eq!(summary(verify(&scratch, &["--baseline=b.json"])), [0, 2]);
    scratch.write("k.s", kernel("k", &format!("{TWO_USES}; v_not_b32 v4, v3")));
    assert_eq!(summary(verify(&scratch, &["--baseline=b.json"])), [1, 2]);
}

#[test]
fn the_nearest_use_comes_first_and_a_family_comes_once() {
    let scratch = Scratch::new();
    let far = "LOAD v1, v0, s[0:1]; s_nop 0; s_nop 0; v_mov_b32 v4, v1";
    let near = "ds_read_b32 v1, v0; v_mov_b32 v4, v1";
    let kernels = [
        ("gemm_64", far),
        ("gemm_128", far),
        ("softmax", far),
        ("scan", near),
    ];
    scratch.write(
        "k.s",
        kernels.map(|(name, body)| kernel(name, body)).concat(),
    );
    let text = scratch.run(&["verify", "k.s"]).stdout;
    let places = text.lines().filter(|line| line.contains("-->"));
    let names: Vec<_> = places.filter_map(|line| line.split('`').nth(1)).collect();
    assert_eq!(names, ["scan", "gemm_64", "softmax"], "{text}");
    assert!(
        text.contains("same cause: 1 more finding") && text.contains("4 errors"),
        "{text}"
    );
}

#[test]
fn the_notes_that_are_kept_are_those_in_loops() {
    let scratch = Scratch::new();
    let idle = "s_waitcnt vmcnt(0)";
    let body = format!("{idle}; {idle}; again:; {idle}; s_cbranch_vccz again; {idle}");
    scratch.write("k.s", kernel("k", &body));
    let report = verify(&scratch, &["--max-notes=1"]);
    assert_eq!(
        [
            &report["summary"]["notes"],
            &report["summary"]["omitted_notes"]
        ],
        [1, 3]
    );
    assert_eq!(report["findings"][0]["line"], 6);
    let gating = verify(&scratch, &["--max-notes=1", "--fail-on=note"]);
    assert_eq!(gating["summary"]["notes"], 4);
}

#[test]
fn explain_opens_with_the_loops_and_labels_a_disassembly() {
    let scratch = Scratch::new();
    let body = ".globl k; outer:; LOAD v1, v0, s[0:1]; s_waitcnt vmcnt(0); v_mov_b32 v4, v1; \
                .Linner:; LOAD v1, v0, s[0:1]; LOAD v2, v0, s[0:1]; s_nop 0; s_waitcnt vmcnt(1); \
                v_mov_b32 v4, v1; s_cbranch_vccz .Linner; s_cbranch_execz outer";
    scratch.write("k.s", kernel("k", &format!("s_mov_b32 s4, 0; {body}")));
    scratch.shell("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj k.s -o k.o");
    for file in ["k.s", "k.o"] {
        let text = scratch.run(&["explain", file]).stdout;
        let figures = |line: &str| {
            line.split_whitespace()
                .skip(2)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let rows: Vec<_> = text.lines().skip(2).take(2).map(figures).collect();
        assert_eq!(rows, ["1 10 2 1 1 1", "2 6 1 0 1 0"], "{text}");
        assert!(
            text.contains("s_cbranch_execz outer") && text.contains("s_cbranch_vccz .L"),
            "{text}"
        );
    }
}

#[test]
fn sarif_has_what_github_asks_for_and_no_more_results_than_it_takes() {
    let scratch = Scratch::new();
    scratch.write("k.s", kernel("k", TWO_USES));
    let mut report = verify(&scratch, &[]);
    let note = json!({ "rule": "needless-wait", "severity": "note", "file": "k.s" });
    let error = report["findings"][0].clone();
    report["findings"] = std::iter::repeat_n(note, 25_000).chain([error]).collect();
    scratch.write("report.json", report.to_string());
    let sarif = scratch
        .run(&["merge", "report.json", "--format=sarif"])
        .json();
    let run = &sarif["runs"][0];
    assert_eq!(run["results"].as_array().unwrap().len(), 25_000);
    let first = &run["results"][0];
    assert_eq!(first["level"], "error");
    assert_eq!(
        first["relatedLocations"][0]["physicalLocation"]["region"]["startLine"],
        8
    );
    assert!(first["partialFingerprints"]["primaryLocationLineHash"].is_string());
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        for part in ["shortDescription", "fullDescription"] {
            let length = rule[part]["text"].as_str().unwrap().len();
            assert!((1..=1024).contains(&length), "{rule}");
        }
        assert!(rule["help"]["text"].as_str().unwrap().contains("--allow"));
    }
}
