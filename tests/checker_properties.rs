//! Seeded random programs: the checker against a brute-force simulation, and `--fix` against the checker.

mod common;

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use common::{Scratch, wavediff};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

fn samples<T>(strategy: impl Strategy<Value = T>, count: usize) -> Vec<T> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).expect("a value").current())
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Access {
    Load,
    Store,
    Lds,
    Scalar,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Registers 0 to 2 are VGPRs, and 3 is an SGPR.
    Issue(Access, u8),
    Read(u8),
    Write(u8),
    /// On the counter of this kind of access.
    Wait(Access, usize),
    Branch(usize),
    Nop,
}

fn program() -> impl Strategy<Value = Vec<Step>> {
    let access = || prop_oneof![3 => Just(Access::Load), 1 => Just(Access::Store), 2 => Just(Access::Lds), 1 => Just(Access::Scalar)];
    let step = prop_oneof![
        4 => (access(), 0..3u8).prop_map(|(access, to)| Step::Issue(access, if access == Access::Scalar { 3 } else { to })),
        2 => (0..4u8).prop_map(Step::Read),
        1 => (0..4u8).prop_map(Step::Write),
        5 => (access(), 0..3usize).prop_map(|(access, count)| Step::Wait(access, count)),
        2 => (0..10usize).prop_map(Step::Branch),
    ];
    proptest::collection::vec(step, 10)
}

struct Machine {
    cpu: &'static str,
    /// In the order of `Access`.
    counters: [&'static str; 4],
    loads_write_in_order: bool,
}

const MACHINES: [Machine; 3] = [
    Machine {
        cpu: "gfx900",
        counters: ["vmcnt", "vmcnt", "lgkmcnt", "lgkmcnt"],
        loads_write_in_order: true,
    },
    Machine {
        cpu: "gfx1030",
        counters: ["vmcnt", "vscnt", "lgkmcnt", "lgkmcnt"],
        loads_write_in_order: true,
    },
    Machine {
        cpu: "gfx1200",
        counters: ["loadcnt", "storecnt", "dscnt", "kmcnt"],
        loads_write_in_order: false,
    },
];

impl Machine {
    fn counter(&self, access: Access) -> &'static str {
        self.counters[access as usize]
    }

    /// Each step takes one line.
    fn assembly(&self, name: usize, steps: &[Step]) -> String {
        let mut text = format!("f{name}:\n");
        for (index, step) in steps.iter().enumerate() {
            let register = |number: u8| {
                if number == 3 {
                    "s3".to_owned()
                } else {
                    format!("v{number}")
                }
            };
            let code = match *step {
                Step::Issue(Access::Load, to) => format!("global_load_dword v{to}, v[8:9], off"),
                Step::Issue(Access::Store, _) => "global_store_dword v[8:9], v10, off".to_owned(),
                Step::Issue(Access::Lds, to) => format!("ds_read_b32 v{to}, v8"),
                Step::Issue(Access::Scalar, _) => "s_load_dword s3, s[8:9], 0".to_owned(),
                Step::Read(from) => format!("v_mov_b32 v11, {}", register(from)),
                Step::Write(to) => format!("{}_mov_b32 {}, 0", &register(to)[..1], register(to)),
                Step::Wait(access, count) => match self.counter(access) {
                    counter @ ("vmcnt" | "lgkmcnt") => format!("s_waitcnt {counter}({count})"),
                    "vscnt" => format!("s_waitcnt_vscnt null, {count}"),
                    counter => format!("s_wait_{counter} {count}"),
                },
                Step::Branch(target) => format!("s_cbranch_execz .L{name}_{target}"),
                Step::Nop => "s_nop 0".to_owned(),
            };
            writeln!(text, ".L{name}_{index}: {code}").expect("a string");
        }
        text + "s_endpgm\n"
    }

    /// The steps that go wrong in some execution: every path, with every order of completion.
    fn simulate(&self, steps: &[Step]) -> BTreeSet<usize> {
        // A hazard has a witness that runs no step twice while its producer is in flight.
        let capacity = steps
            .iter()
            .filter(|step| matches!(step, Step::Issue(..)))
            .count()
            + 1;
        let (mut wrong, mut seen) = (BTreeSet::new(), HashSet::new());
        let mut open = vec![(0, Vec::<(Access, u8)>::new())];
        while let Some((at, mut flying)) = open.pop() {
            // Only the order within a queue matters.
            let queue = |access| {
                if access == Access::Store && self.counter(access) == "vmcnt" {
                    Access::Load
                } else {
                    access
                }
            };
            flying.sort_by_key(|(access, _)| queue(*access));
            if at == steps.len() || flying.len() > capacity || !seen.insert((at, flying.clone())) {
                continue;
            }
            for (index, (access, _)) in flying.iter().enumerate() {
                if *access == Access::Scalar
                    || flying[..index]
                        .iter()
                        .all(|(older, _)| queue(*older) != queue(*access))
                {
                    open.push((at, [&flying[..index], &flying[index + 1..]].concat()));
                }
            }
            let mut results = flying.iter().filter(|(access, _)| *access != Access::Store);
            let clashes = match steps[at] {
                Step::Read(register) | Step::Write(register) => {
                    results.any(|(_, to)| *to == register)
                }
                Step::Issue(own, register) if own != Access::Store => {
                    let is_ordered =
                        own == Access::Lds || own == Access::Load && self.loads_write_in_order;
                    results.any(|(access, to)| *to == register && !(*access == own && is_ordered))
                }
                _ => false,
            };
            wrong.extend(clashes.then_some(at));
            match steps[at] {
                Step::Issue(access, to) => {
                    flying.push((access, if access == Access::Store { 0 } else { to }))
                }
                Step::Branch(target) => open.push((target, flying.clone())),
                Step::Wait(on, count)
                    if flying
                        .iter()
                        .filter(|(access, _)| self.counter(*access) == self.counter(on))
                        .count()
                        > count =>
                {
                    continue;
                }
                _ => {}
            }
            open.push((at + 1, flying));
        }
        wrong
    }
}

#[test]
fn the_checker_agrees_with_a_simulation_of_all_completion_orders() {
    let programs = samples(program(), 1200);
    for machine in &MACHINES {
        let texts: Vec<_> = programs
            .iter()
            .enumerate()
            .map(|(name, steps)| machine.assembly(name, steps))
            .collect();
        let scratch = Scratch::new();
        let file = scratch.write("random.s", texts.concat());
        let findings = wavediff(&[
            "verify",
            &file,
            "--mcpu",
            machine.cpu,
            "--format=json",
            "--checks=waits",
            "--max-notes=100000",
        ])
        .findings();
        let (mut unsafe_count, mut advice_count) = (0, 0);
        for (index, (steps, text)) in programs.iter().zip(&texts).enumerate() {
            let name = format!("f{index}");
            let own = || {
                findings
                    .iter()
                    .filter(|finding| finding["function"] == name)
            };
            let step_of = |finding: &Value| {
                finding["line"].as_u64().expect("a line") as usize - index * (steps.len() + 2) - 2
            };
            let reported: BTreeSet<_> = own()
                .filter(|finding| finding["severity"] == "error")
                .map(step_of)
                .collect();
            let wrong = machine.simulate(steps);
            assert!(
                reported.is_subset(&wrong),
                "a false error at {reported:?} on {}:\n{text}",
                machine.cpu
            );
            assert_eq!(
                reported.is_empty(),
                wrong.is_empty(),
                "missed {wrong:?} on {}:\n{text}",
                machine.cpu
            );
            unsafe_count += usize::from(!wrong.is_empty());
            for note in own().filter(|finding| finding["severity"] == "note" && wrong.is_empty()) {
                let Some(cheaper) = advised(steps[step_of(note)], note) else {
                    continue;
                };
                let mut changed = steps.clone();
                changed[step_of(note)] = cheaper;
                assert!(
                    machine.simulate(&changed).is_empty(),
                    "unsafe advice on {}: {note}\n{text}",
                    machine.cpu
                );
                advice_count += 1;
            }
        }
        assert!(
            (200..1000).contains(&unsafe_count) && advice_count > 200,
            "{unsafe_count} unsafe, {advice_count} notes"
        );
    }
}

/// The wait as a note says that it could be, with no other change.
fn advised(wait: Step, note: &Value) -> Option<Step> {
    let Step::Wait(access, _) = wait else {
        panic!("a note on {wait:?}")
    };
    if note["rule"] == "needless-wait" {
        return Some(Step::Nop);
    }
    let count = note["message"]
        .as_str()?
        .strip_suffix(") would do")?
        .rsplit('(')
        .next()?;
    Some(Step::Wait(access, count.parse().ok()?))
}

/// In these, `V`, `W` and `S` stand for random registers.
const EVERYWHERE: &[&str] = &[
    "V = V_MOV_B32_e32 W, implicit $exec",
    "V = V_ADD_F32_e32 S, W, implicit $mode, implicit $exec",
    "V = V_RCP_F32_e32 W, implicit $mode, implicit $exec",
    "S = S_MOV_B32 0",
    "S = S_LOAD_DWORD_IMM $sgpr8_sgpr9, 0, 0 :: (invariant load (s32), addrspace 4)",
    "V = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec :: (load (s32), addrspace 1)",
    "V = BUFFER_LOAD_DWORD_OFFEN W, $sgpr12_sgpr13_sgpr14_sgpr15, S, 0, 0, 0, implicit $exec :: (load (s32), addrspace 8)",
    "GLOBAL_STORE_DWORD $vgpr8_vgpr9, V, 0, 0, implicit $exec :: (store (s32), addrspace 1)",
    "SCRATCH_STORE_DWORD V, W, 0, 0, implicit $exec, implicit $flat_scr :: (store (s32), addrspace 5)",
    "V = FLAT_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32))",
    "V = DS_READ_B32_gfx9 W, 0, 0, implicit $exec :: (load (s32), addrspace 3)",
    "DS_WRITE_B32_gfx9 V, W, 0, 0, implicit $exec :: (store (s32), addrspace 3)",
    "INLINEASM &\"; scratch\", 25, 12, implicit-def dead early-clobber V",
    // These have their waits from the memory legalizer, and wait insertion may relax them.
    "ATOMIC_FENCE 5, 1",
    "GLOBAL_STORE_DWORD $vgpr8_vgpr9, V, 0, 0, implicit $exec :: (store release (s32), addrspace 1)",
    "V = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec :: (volatile load (s32), addrspace 1)",
];
const DIRECT_LOAD: &str = "GLOBAL_LOAD_LDS_DWORD $vgpr8_vgpr9, 0, 0, implicit $m0, implicit $exec :: (load (s32), addrspace 1), (store (s32), addrspace 3)";
const EXPORT: &str = "EXP 0, V, W, V, W, 0, 0, 15, implicit $exec";
const ASYNC_LOAD: &str = "GLOBAL_LOAD_ASYNC_TO_LDS_B32 V, $vgpr8_vgpr9, 0, 0, implicit-def $asynccnt, implicit $exec, implicit $asynccnt :: (load (s32), addrspace 1), (store (s32), addrspace 3)";
const EXPERT: &str = "--llc-arg=-amdgpu-expert-scheduling-mode";

/// A block's instructions, each with its registers, and where it may branch.
type Block = (Vec<(usize, u8, u8)>, Option<usize>);

fn mir_function(name: usize, blocks: &[Block], choices: &[&str]) -> String {
    let is_kernel = !name.is_multiple_of(3);
    let mut text = format!(
        "---\nname: f{name}\nmachineFunctionInfo:\n  isEntryFunction: {is_kernel}\nbody: |\n  bb.0:\n"
    );
    for (number, (instrs, target)) in (1..).zip(blocks) {
        text += &format!("  bb.{number}:\n");
        for (choice, first, second) in instrs {
            let word = |word: &str| match word.trim_end_matches(',') {
                "V" => word.replace('V', &format!("$vgpr{first}")),
                "W" => word.replace('W', &format!("$vgpr{second}")),
                "S" => word.replace('S', &format!("$sgpr{second}")),
                _ => word.to_owned(),
            };
            text += &format!(
                "    {}\n",
                choices[choice % choices.len()]
                    .split(' ')
                    .map(word)
                    .collect::<Vec<_>>()
                    .join(" ")
            );
        }
        text.extend(target.map(|target| {
            format!(
                "    S_CBRANCH_SCC1 %bb.{}, implicit $scc\n",
                1 + target % blocks.len()
            )
        }));
    }
    let end = if is_kernel { "S_ENDPGM 0" } else { "SI_RETURN" };
    text + &format!("  bb.{}:\n    {end}\n...\n", blocks.len() + 1)
}

#[test]
fn fixed_wait_insertion_always_passes_the_checker() {
    let block = (
        proptest::collection::vec((0..1000usize, 0..4u8, 0..4u8), 0..5),
        proptest::option::of(0..8usize),
    );
    let functions = samples(proptest::collection::vec(block, 1..6), 400);
    for (cpu, own, flag) in [
        ("gfx900", EXPORT, None),
        ("gfx942", DIRECT_LOAD, None),
        ("gfx1030", DIRECT_LOAD, None),
        ("gfx1100", EXPORT, None),
        ("gfx1200", EXPORT, None),
        ("gfx1200", EXPORT, Some(EXPERT)),
        ("gfx1250", ASYNC_LOAD, None),
        ("gfx1250", ASYNC_LOAD, Some(EXPERT)),
    ] {
        let choices = [EVERYWHERE, &[own]].concat();
        let text: String = functions
            .iter()
            .enumerate()
            .map(|(name, blocks)| mir_function(name, blocks, &choices))
            .collect();
        let scratch = Scratch::new();
        let (input, output) = (scratch.write("input.mir", text), scratch.path("output.mir"));
        let run = |words: &[&str]| wavediff(&[words, &["--mcpu", cpu], flag.as_slice()].concat());
        let unwaited = run(&["verify", &input, "--format=json"]).json();
        assert!(
            unwaited["checker"]["hazardous"].as_u64() > Some(200),
            "{cpu}: {}",
            unwaited["checker"]
        );
        let fixed = run(&[
            "opt",
            &input,
            "--pass=memory-model,waitcnt",
            "--fix",
            "-o",
            &output,
        ]);
        assert_eq!(fixed.status, 0, "{cpu}: {}", fixed.stderr);
        // The waits around gfx1250's cache controls are the memory legalizer's.
        let verified = run(&["verify", &output, "--allow=gfx1250-inv-acquire"]);
        assert!(
            verified.status == 0 && !verified.stdout.contains("unchecked"),
            "{cpu} {flag:?}:\n{}",
            verified.stdout
        );
    }
}
