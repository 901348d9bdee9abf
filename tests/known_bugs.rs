//! Real bugs of many LLVM versions: `llvm-tests/bugs/cases.tsv` says, for each input, which versions
//! get it wrong and between which instructions. The verdicts are model-labelled.
//!
//! `llvm-tests/bugs/asm` has the first and last wrong version's assembly and the last right one's.
//! `WAVEDIFF_BUGS_ASM` names a folder with more.

mod common;

use std::path::Path;

use common::wavediff;
use serde_json::Value;

const FOLDER: &str = "llvm-tests/bugs";

struct Case<'a> {
    input: &'a str,
    cpu: &'a str,
    kind: &'a str,
    needs: &'a str,
    wrong: &'a str,
    right: &'a str,
    producer: &'a str,
    consumer: &'a str,
}

fn cases() -> Vec<Case<'static>> {
    let row = |line: &'static str| match line.split('\t').collect::<Vec<_>>()[..] {
        [input, cpu, kind, needs, wrong, right, producer, consumer] => Case {
            input,
            cpu,
            kind,
            needs,
            wrong,
            right,
            producer,
            consumer,
        },
        _ => panic!("a short row: {line}"),
    };
    include_str!("../llvm-tests/bugs/cases.tsv")
        .lines()
        .skip(1)
        .map(row)
        .collect()
}

impl Case<'_> {
    /// `None` for a version that the table does not judge.
    fn is_wrong(&self, version: &str) -> Option<bool> {
        let lists = |versions: &str| versions.split(' ').any(|listed| listed == version);
        (lists(self.wrong) || lists(self.right)).then(|| lists(self.wrong))
    }

    /// The reports of two are still open, and their addresses only may overlap. A third is doubtful.
    fn is_shown_by(&self, finding: &Value) -> bool {
        let severity = match self.input {
            _ if self.kind == "needless" => "note",
            "smem-war-alias.ll" | "lds-dma-war-wavefront.ll" | "sendmsg-dealloc-nop.ll" => {
                "warning"
            }
            _ => "error",
        };
        let names = |key: &str, wanted: &str| {
            wanted == "-"
                || finding[key]
                    .as_str()
                    .is_some_and(|text| text.starts_with(wanted))
        };
        finding["severity"] == severity
            && finding["rule"] != "assumed-disjoint"
            && names("producer", self.producer)
            && names("consumer", self.consumer)
    }

    fn hold(&self, version: &str, arguments: &[&str]) -> usize {
        let Some(is_wrong) = self.is_wrong(version) else {
            return 0;
        };
        // The wait in these covers a direct load. Nothing proves it needless, so it gets no advice.
        let is_wrong = is_wrong && !self.input.starts_with("slow-lds-dma");
        let run = wavediff(&[&["verify", "--format=json"], arguments].concat());
        assert_eq!(run.json()["checker"]["unchecked"], 0, "{arguments:?}");
        assert_eq!(
            run.json()["summary"]["failed"],
            0,
            "{arguments:?}: {}",
            run.stdout
        );
        assert_eq!(
            run.findings()
                .iter()
                .any(|finding| self.is_shown_by(finding)),
            is_wrong,
            "{arguments:?}: {}",
            run.stdout
        );
        1
    }
}

#[test]
fn assembly_shows_the_bugs_that_need_no_more() {
    let folder = std::env::var("WAVEDIFF_BUGS_ASM").unwrap_or(format!("{FOLDER}/asm"));
    let mut held = 0;
    for case in cases()
        .iter()
        .filter(|case| ["register", "opcode", "placement"].contains(&case.needs))
    {
        let source =
            std::fs::read_to_string(format!("{FOLDER}/{}", case.input)).expect("the input");
        let features = source
            .lines()
            .take(1)
            .flat_map(str::split_whitespace)
            .filter(|word| word.starts_with("-mattr="));
        let flags: Vec<_> = features.chain(["--mcpu", case.cpu]).collect();
        for version in case.wrong.split(' ').chain(case.right.split(' ')) {
            let file = format!(
                "{folder}/{}.llc{version}.s",
                case.input.split('.').next().unwrap_or_default()
            );
            if Path::new(&file).exists() {
                held += case.hold(version, &[&flags[..], &[&file]].concat());
            }
        }
    }
    assert!(held >= 60, "only {held} files");
}

#[test]
fn the_linked_llvm_shows_its_own_bugs_and_no_others() {
    let held: usize = cases()
        .iter()
        .map(|case| case.hold("22", &[&format!("{FOLDER}/{}", case.input)]))
        .sum();
    assert_eq!(held, cases().len());
}

#[test]
fn older_compilers_show_the_bugs_that_need_fences_or_addresses() {
    for version in ["16", "19", "22"] {
        let llc = if version == "22" {
            common::llvm_tool("llc").display().to_string()
        } else {
            format!("llc-{version}")
        };
        if which::which(&llc).is_err() {
            eprintln!("skipped: there is no {llc}");
            continue;
        }
        let all = cases();
        let needing = all
            .iter()
            .filter(|case| case.needs.contains("fence") || case.needs.contains("alias"));
        let held: usize = needing
            .map(|case| {
                case.hold(
                    version,
                    &[&format!("{FOLDER}/{}", case.input), "--llc", &llc],
                )
            })
            .sum();
        assert!(held >= 3, "only {held} cases for {llc}");
    }
}

#[test]
fn allowing_a_bug_accepts_it_and_nothing_else() {
    let (fence, write_back) = (
        format!("{FOLDER}/loop-fence-lds.ll"),
        format!("{FOLDER}/wbl2-release.ll"),
    );
    assert_eq!(wavediff(&["check", &fence]).status, 1);
    assert_eq!(
        wavediff(&["check", &fence, "--allow=loop-fence-wait"]).status,
        0
    );
    assert_eq!(
        wavediff(&["check", &write_back, "--allow=loop-fence-wait"]).status,
        1
    );
}

/// Behind `--llc`, our code is held against the fences and addresses that its assembly alone does not show.
#[test]
fn fix_cures_every_bug_of_the_linked_llvm() {
    let (scratch, program) = (common::Scratch::new(), env!("CARGO_BIN_EXE_wavediff"));
    let all = cases();
    let wrong = all
        .iter()
        .filter(|case| case.kind == "missing" && case.is_wrong("22") == Some(true));
    let mut held = 0;
    for case in wrong {
        let input = format!("{FOLDER}/{}", case.input);
        let compiled = wavediff(&["compile", &input, "--fix"]);
        assert_eq!(compiled.status, 0, "{input}: {}", compiled.stderr);
        let assembly = scratch.write("fixed.s", compiled.stdout);
        let mir = scratch.path("unwaited.mir");
        let stand_in = format!(
            r#"flags=$(echo "$*" | sed -E 's/-(o|stop-after)=[^ ]+//g')
case "$*" in
*-stop-after=si-insert-waitcnts*)
  "$LLC" $flags -stop-before=si-memory-legalizer -o '{mir}'
  exec '{program}' opt '{mir}' --pass memory-model,waitcnt --fix $(echo "$flags" | sed -E 's/ -(amdgpu|struct)/ --llc-arg=-\1/g') ;;
*-stop-* | --version) exec "$LLC" "$@" ;;
*) cat > /dev/null; exec cat '{assembly}' ;;
esac"#
        );
        let llc = scratch.staged_llc(&stand_in);
        let run = wavediff(&[
            "verify",
            &input,
            "--llc",
            &llc,
            "--fail-on=warning",
            "--checks=waits,spacing,values",
        ]);
        assert_eq!(run.status, 0, "{input}: {}{}", run.stdout, run.stderr);
        held += 1;
    }
    assert!(held >= 12, "only {held} cases");
}
