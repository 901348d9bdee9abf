//! `verify` and `explain` on each kind of input.

mod common;

use std::collections::BTreeSet;
use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};
use serde_json::Value;

const ORDERINGS: &str = "llvm-tests/checker/orderings.ll";
const LOOP_FENCE: &str = "llvm-tests/bugs/loop-fence-lds.ll";
const NO_STORE_WAITS: &str = "/s_waitcnt_vscnt|S_WAITCNT_VSCNT /d";

fn verify(arguments: &[&str]) -> Run {
    wavediff(&[&["verify", "--format=json"], arguments].concat())
}

fn text<'a>(finding: &'a Value, key: &str) -> &'a str {
    finding[key].as_str().unwrap_or_default()
}

fn errors(run: &Run) -> Vec<Value> {
    run.findings()
        .into_iter()
        .filter(|finding| finding["severity"] == "error")
        .collect()
}

fn tool(name: &str, arguments: &[&str]) -> String {
    let run = Run::of(Command::new(llvm_tool(name)).args(arguments));
    assert_eq!(run.status, 0, "{name}: {}", run.stderr);
    run.stdout
}

/// `NAME.GPU.s` declares each of its findings in a comment on the finding's line.
#[test]
fn assembly_has_the_findings_that_it_declares() {
    let paths = std::fs::read_dir("llvm-tests/checker")
        .expect("the folder")
        .map(|entry| entry.expect("a file").path());
    let files: Vec<_> = paths
        .filter_map(|path| Some(path.to_str()?.strip_suffix(".s")?.to_owned()))
        .collect();
    assert!(files.len() > 5);
    let mut problems = String::new();
    for stem in files {
        let (file, cpu) = (
            format!("{stem}.s"),
            stem.rsplit('.').next().unwrap_or_default(),
        );
        let source = std::fs::read_to_string(&file).expect("readable");
        let comments = (1..)
            .zip(source.lines())
            .filter_map(|(number, line)| Some((number, line.split_once(" ; ")?.1.to_owned())));
        let expected: BTreeSet<(u64, String)> = comments.collect();
        let describe = |finding: &Value| {
            let words = ["severity", "rule", "needs"]
                .map(|key| text(finding, key))
                .join(" ");
            (
                finding["line"].as_u64().unwrap_or(0),
                words.trim_end().to_owned(),
            )
        };
        let check = if stem.contains("/spacing.") {
            "spacing"
        } else {
            "waits"
        };
        let found: BTreeSet<_> = verify(&[&file, "--mcpu", cpu, "--checks", check])
            .findings()
            .iter()
            .map(describe)
            .collect();
        problems.extend(
            expected
                .difference(&found)
                .map(|(line, words)| format!("{file}:{line}: missing {words}\n")),
        );
        problems.extend(
            found
                .difference(&expected)
                .map(|(line, words)| format!("{file}:{line}: surplus {words}\n")),
        );
    }
    assert!(problems.is_empty(), "{problems}");
}

#[test]
fn a_lost_ordering_wait_is_reported_once_wherever_it_was_lost() {
    let expected = [
        "release_fence",
        "fence_alone_in_its_block",
        "release_store",
        "acquire_without_result",
        "volatile_store",
    ];
    for stage in ["-stop-after=si-insert-waitcnts", "-o=-"] {
        let scratch = Scratch::new();
        let found = errors(&verify(&[
            ORDERINGS,
            "--llc",
            &scratch.tampering_llc(stage, NO_STORE_WAITS),
        ]));
        let functions: Vec<_> = found.iter().map(|error| text(error, "function")).collect();
        assert_eq!(functions, expected, "{stage}");
        assert!(
            found
                .iter()
                .all(|error| error["needs"] == "vscnt(0)" && error["known_bug"].is_null())
        );
        assert!(
            text(&found[0], "producer").starts_with("global_store_b32 v0, v1, s["),
            "{}",
            found[0]
        );
    }
}

#[test]
fn a_wait_that_only_a_later_pass_loses_is_reported() {
    let scratch = Scratch::new();
    let found = errors(&verify(&[
        ORDERINGS,
        "--llc",
        &scratch.tampering_llc("-o=-", "/s_waitcnt_vscnt/d"),
    ]));
    assert!(
        found
            .iter()
            .any(|error| error["function"] == "release_fence")
    );
    assert!(
        found
            .iter()
            .any(|error| error["function"] == "volatile_store")
    );
}

#[test]
fn a_difference_says_what_the_checker_thinks_of_each_side() {
    let scratch = Scratch::new();
    let llc = scratch.tampering_llc("-stop-after=si-insert-waitcnts", NO_STORE_WAITS);
    let run = wavediff(&[
        "check",
        ORDERINGS,
        "--llc",
        &llc,
        "--function=release_fence",
        "--format=json",
    ]);
    let findings = run.findings();
    let notes = findings
        .iter()
        .find(|finding| finding["rule"] == "differs")
        .expect("a difference")["notes"]
        .to_string();
    assert!(
        notes.contains("LLVM's code unsafe") && notes.contains("wavediff's code safe"),
        "{notes}"
    );
}

#[test]
fn a_finding_has_both_ends_the_path_and_the_source_line() {
    let finding = &errors(&verify(&[LOOP_FENCE]))[0];
    let fields = [
        "rule",
        "function",
        "producer",
        "consumer",
        "needs",
        "known_bug",
    ]
    .map(|key| text(finding, key));
    assert_eq!(
        fields,
        [
            "missing-wait",
            "rotate",
            "ds_write_b32 v0, v2",
            "s_barrier",
            "lgkmcnt(0)",
            "loop-fence-wait"
        ]
    );
    assert!(finding["notes"].to_string().contains(".LBB0_1 -> .LBB0_1"));

    let scratch = Scratch::new();
    let code = ".file 1 \"/src\" \"k.hip\"\nk:\nds_read_b32 v0, v1\n.loc 1 7 3\nv_mov_b32 v1, v0\ns_endpgm\n";
    let finding = &errors(&verify(&[&scratch.write("k.s", code), "--mcpu=gfx900"]))[0];
    assert_eq!(
        finding["source"],
        serde_json::json!({"file": "k.hip", "line": 7, "column": 3})
    );
    assert_eq!(finding["line"], 5);
}

#[test]
fn explain_gives_each_wait_its_reason() {
    let scratch = Scratch::new();
    let own = "define void @own(ptr addrspace(3) %p) {\n call void @llvm.amdgcn.s.waitcnt(i32 0)\n ret void\n}\n\
               define i32 @callee(ptr addrspace(3) %p) {\n %x = load i32, ptr addrspace(3) %p\n ret i32 %x\n}\n";
    let file = scratch.write(
        "all.ll",
        std::fs::read_to_string(ORDERINGS).expect("readable") + own,
    );
    for (function, reason) in [
        ("release_fence", "lgkmcnt(0) use: s["),
        (
            "release_fence",
            "vscnt(0) fence: the agent release fence orders `global_store_b32`",
        ),
        ("fence_alone_in_its_block", "vscnt(0) fence: "),
        (
            "release_store",
            "vscnt(0) atomic: the workgroup release atomic",
        ),
        ("volatile_store", "vscnt(0) volatile: "),
        ("callee", "vmcnt(0) entry: "),
        ("callee", "lgkmcnt(0) return: `ds_load_b32`"),
        ("own", "own: "),
    ] {
        let listing = wavediff(&["explain", &file, "--function", function]).stdout;
        assert!(listing.contains(reason), "no `{reason}` in\n{listing}");
    }
}

#[test]
fn notes_come_deepest_loop_first() {
    let scratch = Scratch::new();
    let code = "flat:\ns_waitcnt vmcnt(0)\ns_endpgm\nnested:\n1:\ns_waitcnt expcnt(0)\n2:\ns_waitcnt lgkmcnt(0)\n\
                s_cbranch_scc1 2b\ns_cbranch_scc0 1b\ns_endpgm\n";
    let output = wavediff(&["explain", &scratch.write("k.s", code), "--mcpu=gfx900"]).stdout;
    let notes: Vec<_> = output
        .lines()
        .filter_map(|line| {
            line.strip_prefix("note[needless-wait]: ")?
                .split('(')
                .next()
        })
        .collect();
    assert_eq!(notes, ["lgkmcnt", "expcnt", "vmcnt"]);
}

#[test]
fn a_safe_that_rests_on_metadata_names_it() {
    let findings = verify(&["llvm-tests/bugs/slow-lds-dma-other-tile.ll"]).findings();
    assert_eq!(findings.len(), 1);
    assert!(
        findings[0]["rule"] == "assumed-disjoint"
            && text(&findings[0], "message").contains("!noalias !")
    );
}

/// A hazard behind a branch, and one behind a long branch.
const HAZARDOUS: &str = ".type k,@function\n.globl k\nk:\nds_read_b32 v0, v1\ns_cbranch_scc1 .Luse\ns_endpgm\n\
    .Luse:\nv_mov_b32 v1, v0\nds_read_b32 v2, v1\ns_getpc_b64 s[0:1]\n.Lpost_getpc0:\n\
    s_add_u32 s0, s0, (.Lfar-.Lpost_getpc0)&4294967295\ns_addc_u32 s1, s1, (.Lfar-.Lpost_getpc0)>>32\n\
    s_setpc_b64 s[0:1]\ns_endpgm\n.Lfar:\nv_mov_b32 v1, v2\ns_endpgm\n.size k, .-k\n";

fn object(scratch: &Scratch, cpu: &str) -> String {
    let path = scratch.path(&format!("{cpu}.o"));
    let source = scratch.write("k.s", HAZARDOUS);
    tool(
        "llvm-mc",
        &[
            "-triple=amdgcn-amd-amdhsa",
            &format!("-mcpu={cpu}"),
            "-filetype=obj",
            &source,
            "-o",
            &path,
        ],
    );
    path
}

fn bundle(scratch: &Scratch, cpus: &[&str]) -> Vec<u8> {
    let ids: Vec<_> = cpus
        .iter()
        .map(|cpu| format!("hipv4-amdgcn-amd-amdhsa--{cpu}"))
        .collect();
    let mut header = [
        &b"__CLANG_OFFLOAD_BUNDLE__"[..],
        &(cpus.len() as u64).to_le_bytes(),
    ]
    .concat();
    let mut contents = Vec::new();
    for (cpu, id) in cpus.iter().zip(&ids) {
        let code = std::fs::read(object(scratch, cpu)).expect("the object");
        header.extend(
            [1024 + contents.len(), code.len(), id.len()]
                .iter()
                .flat_map(|field| (*field as u64).to_le_bytes()),
        );
        header.extend(id.bytes());
        contents.extend(code);
    }
    header.resize(1024, 0);
    [header, contents].concat()
}

/// Version 2 of the header, around a zlib stream of one stored block.
fn compressed(plain: &[u8]) -> Vec<u8> {
    let (low, high) = plain.iter().fold((1, 0), |(low, high), byte| {
        let low = (low + u32::from(*byte)) % 65521;
        (low, (high + low) % 65521)
    });
    let size = plain.len() as u16;
    let stream = [
        &[0x78, 1, 1][..],
        &size.to_le_bytes(),
        &(!size).to_le_bytes(),
        plain,
        &(high << 16 | low).to_be_bytes(),
    ]
    .concat();
    let sizes = [24 + stream.len() as u32, plain.len() as u32]
        .map(u32::to_le_bytes)
        .concat();
    [&b"CCOB\x02\0\0\0"[..], &sizes, &[0; 8], &stream].concat()
}

fn cpus_with_errors(arguments: &[&str]) -> Vec<String> {
    errors(&verify(arguments))
        .iter()
        .map(|error| text(error, "cpu").to_owned())
        .collect()
}

#[test]
fn objects_libraries_and_listings_are_read() {
    let scratch = Scratch::new();
    let (object, library) = (object(&scratch, "gfx1100"), scratch.path("k.hsaco"));
    assert_eq!(cpus_with_errors(&[&object]), ["gfx1100"; 2]);
    let listing = scratch.write("listing.s", tool("llvm-objdump", &["-d", &object]));
    assert_eq!(
        cpus_with_errors(&[&listing, "--mcpu=gfx1100"]),
        ["gfx1100"; 2]
    );
    if llvm_tool("ld.lld").exists() {
        tool("ld.lld", &["-shared", &object, "-o", &library]);
        assert_eq!(cpus_with_errors(&[&library]), ["gfx1100"; 2]);
    }
}

#[test]
fn fat_binaries_are_read_plain_and_compressed() {
    let scratch = Scratch::new();
    let mut section = bundle(&scratch, &["gfx900", "gfx942"]);
    section.resize(8192, 0);
    section.extend(compressed(&bundle(&scratch, &["gfx1200"])));
    let (contents, host) = (
        scratch.write("section.hipfb", &section),
        scratch.path("host.o"),
    );
    let source = scratch.write(
        "host.s",
        format!(".section .hip_fatbin,\"a\"\n.incbin \"{contents}\"\n"),
    );
    tool(
        "llvm-mc",
        &[
            "-triple=x86_64-linux",
            "-filetype=obj",
            &source,
            "-o",
            &host,
        ],
    );
    for file in [&contents, &host] {
        assert_eq!(
            cpus_with_errors(&[file]),
            ["gfx900", "gfx900", "gfx942", "gfx942", "gfx1200", "gfx1200"]
        );
    }
    assert_eq!(cpus_with_errors(&[&host, "--mcpu=gfx942"]), ["gfx942"; 2]);
}

#[test]
fn what_cannot_be_read_fails_with_a_reason() {
    let scratch = Scratch::new();
    let (plain, code) = (
        bundle(&scratch, &["gfx900"]),
        std::fs::read(object(&scratch, "gfx900")).expect("the object"),
    );
    let mut damaged = compressed(&plain);
    damaged[40] ^= 1;
    for (file, flag, reason) in [
        (scratch.write("bare.s", "s_endpgm\n"), None, "pass --mcpu"),
        (
            scratch.write("blank.s", "; nothing\n"),
            Some("--mcpu=gfx900"),
            "no instructions",
        ),
        (
            scratch.write("typo.s", "s_endpgm\n"),
            Some("--mcpu=gfx9000"),
            "unknown GPU",
        ),
        (
            scratch.write("short.o", &code[..80]),
            None,
            "cannot read the ELF file",
        ),
        (
            scratch.write("short.hipfb", &plain[..1100]),
            None,
            "cut short",
        ),
        (
            scratch.write("damaged.hipfb", damaged),
            None,
            "cannot decompress",
        ),
        (
            scratch.write("other.hipfb", &plain),
            Some("--mcpu=gfx1100"),
            "has code for gfx900",
        ),
        (
            scratch.write(
                "other.s",
                ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\ns_endpgm\n",
            ),
            Some("--mcpu=gfx90a"),
            "is for gfx900, but --mcpu says gfx90a",
        ),
        (object(&scratch, "gfx700"), None, "cannot disassemble"),
    ] {
        let run = verify(&[&[file.as_str()], flag.as_slice()].concat());
        assert!(
            run.status == 2 && (run.stdout.clone() + &run.stderr).contains(reason),
            "{file}: {}{}",
            run.stdout,
            run.stderr
        );
    }
}

#[test]
fn needed_and_present_counts_are_for_one_place() {
    let scratch = Scratch::new();
    let code = "k:\nds_read_b32 v1, v0\ns_waitcnt lgkmcnt(1)\nds_read_b32 v2, v0\nds_read_b32 v3, v0\n\
                v_mov_b32 v4, v1\ns_endpgm\n";
    let finding = &errors(&verify(&[&scratch.write("k.s", code), "--mcpu=gfx900"]))[0];
    assert_eq!(finding["needs"], "lgkmcnt(2)");
    assert_eq!(
        finding["notes"][0],
        "wait needed at line 3: lgkmcnt(0); wait present: lgkmcnt(1)"
    );
}

#[test]
fn assembly_that_does_not_line_up_with_the_mir_is_unchecked() {
    for (edit, function, reason) in [
        ("/^release_fence:/,/\\.size/d", "release_fence", "not found"),
        ("/global_store_b32/d", "release_fence", "cannot be placed"),
    ] {
        let scratch = Scratch::new();
        let llc = scratch.tampering_llc("-o=-", edit);
        let run = verify(&[ORDERINGS, "--llc", &llc, "--function", function]);
        let has_reason = |finding: &Value| text(finding, "message").contains(reason);
        assert!(
            run.findings().iter().any(has_reason),
            "{edit}: {}",
            run.stdout
        );
    }
}

#[test]
fn a_damaged_entry_of_a_bundle_hides_no_other() {
    let scratch = Scratch::new();
    let mut bytes = bundle(&scratch, &["gfx900", "gfx942"]);
    // This is the top byte of the first entry's size.
    bytes[47] = 1;
    let file = scratch.write("k.hipfb", bytes);
    assert_eq!(cpus_with_errors(&[&file]), ["gfx942"; 2]);
    assert!(verify(&[&file]).stdout.contains("cut short"));
}
