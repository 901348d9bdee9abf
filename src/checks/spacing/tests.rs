//! Holds the analysis against a walk of all paths. The rows are tested through files in
//! `llvm-tests/checker`.

use std::collections::BTreeMap;

use super::actor::{Actor, Registers};
use super::exposure::Exposure;
use super::rule::{Pair, Rewrite, Rule};
use super::solve::Solver;
use super::table::TABLE;
use super::{Callees, analyze, fix};
use crate::code::{Function, ItemId};
use crate::gpu::{Gpu, Subtarget};
use crate::graph::BlockId;
use crate::rng::Rng;
use crate::syntax::asm;

const PROGRAMS: u64 = 60;
const BLOCKS: usize = 4;
/// A shortest path visits no block twice, but for the producer's. What exposes a register, and a
/// branch that a row needs to pass, may each take one more visit.
const MAX_VISITS: usize = 3;

/// For each GPU, instructions that meet each other in many rows.
#[rustfmt::skip]
const POOLS: [(&str, &[&str]); 5] = [
    ("gfx900", &[
        "v_readfirstlane_b32 s4, v1", "s_mov_b32 s4, 0", "global_load_dword v1, v2, s[4:5]", "v_mov_b32 v1, v2",
        "v_mov_b32_dpp v3, v1 row_shr:1", "v_readlane_b32 s6, v1, s4", "s_mov_b32 m0, s4", "s_sendmsg 1",
        "global_store_dwordx4 v[8:9], v[0:3], off", "s_load_dword s4, s[4:5], 0", "s_nop 0", "s_nop 2",
    ]),
    ("gfx942", &[
        "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]", "v_mfma_f32_4x4x1_16b_f32 v[2:5], v8, v9, v[0:3]",
        "v_add_f32 v4, v0, v1", "v_exp_f32 v1, v4", "v_cmp_eq_u32 vcc, v1, v2", "v_cndmask_b32 v8, v1, v2, vcc",
        "ds_write_b32 v9, v3", "s_nop 0", "s_nop 3",
    ]),
    ("gfx1010", &[
        "global_load_dword v1, v2, s[4:5]", "ds_read_b32 v3, v4", "s_mov_b32 s4, 0", "v_mov_b32 v1, v2",
        "s_load_dword s6, s[8:9], 0", "v_readfirstlane_b32 s8, v1", "s_waitcnt_vscnt null, 0", "s_waitcnt 0",
    ]),
    ("gfx1200", &[
        "v_mov_b32 v1, s4", "s_mov_b32 s5, 0", "v_add_f32 v2, s5, v1", "v_readfirstlane_b32 s4, v1",
        "s_wait_alu 0xfffe", "s_wait_alu 0xf1ff", "s_mov_b32 s9, 1",
    ]),
    ("gfx1250", &[
        "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]", "v_mov_b32 v8, v30", "v_add_f32 v30, v0, v31",
        "v_exp_f32 v31, v30", "v_nop", "s_nop 1",
    ]),
];

fn program(pool: &[&str], rng: &mut Rng) -> String {
    let mut text = "kernel:\n".to_owned();
    for block in 0..BLOCKS {
        text += &format!(".L{block}:\n");
        for _ in 0..rng.within(0..=3) {
            text += &format!("{}\n", rng.pick(pool));
        }
        if rng.percent(60) {
            text += &format!("s_cbranch_scc1 .L{}\n", rng.below(BLOCKS));
        }
    }
    text + "s_endpgm\n"
}

fn with_code<T>(text: &str, gpu: &str, judge: impl FnOnce(&Function) -> T) -> T {
    let subtarget = Subtarget::with_defaults(Gpu::named(gpu).expect("a GPU"), "amdhsa", 22);
    let module = asm::parse(text);
    judge(&Function::from_assembly(&module.functions[0], &subtarget).expect(text))
}

/// For each consumer and row, the most that is missing.
type Shortfalls = BTreeMap<(ItemId, *const Rule), u8>;

fn note(shortfalls: &mut Shortfalls, consumer: ItemId, rule: &Rule, missing: u8) {
    let worst = shortfalls.entry((consumer, rule)).or_default();
    *worst = missing.max(*worst);
}

struct Walk<'a> {
    code: &'a Function<'a>,
    rows: Vec<&'static Rule>,
    blocks: Vec<BlockId>,
    /// Each instruction so far, with what was exposed when it wrote.
    path: Vec<(Actor<'a>, Exposure)>,
    shortfalls: Shortfalls,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, block: BlockId, mut exposure: Exposure) {
        if self
            .blocks
            .iter()
            .filter(|earlier| **earlier == block)
            .count()
            == MAX_VISITS
        {
            return;
        }
        let (code, length) = (self.code, self.path.len());
        self.blocks.push(block);
        for id in code.flow.items(block) {
            if let Some(actor) = Actor::at(code, id) {
                self.look_back(id, actor);
                exposure.read(actor);
                self.path.push((actor, exposure));
                exposure.write(actor);
            }
        }
        for next in code.flow.graph.successors(block) {
            self.visit(*next, exposure);
        }
        self.blocks.pop();
        self.path.truncate(length);
    }

    /// Reads each row as the manuals state it: from the consumer back to each earlier instruction.
    fn look_back(&mut self, id: ItemId, consumer: Actor) {
        for rule in self
            .rows
            .iter()
            .filter(|rule| consumer.is.intersects(rule.consumer.0))
        {
            let (mut present, mut passed) = (0, 0);
            for (index, &(producer, exposure)) in self.path.iter().enumerate().rev() {
                let mut spans = Vec::new();
                if producer.is.intersects(rule.producer.0) {
                    spans.extend(rule.produced_by(producer));
                }
                spans.retain(|span| rule.is_consumed_by(consumer, *span));
                for span in spans {
                    let is_rewritten = self.path[index + 1..].iter().any(|(between, _)| {
                        matches!(rule.rewrite, Some(Rewrite::Ends(kinds)) if between.is.intersects(kinds))
                            && between.touches(Registers::Written, span)
                    });
                    let is_prepared = rule
                        .prelude
                        .is_none_or(|prelude| exposure.has(prelude, span));
                    let needed = rule.distance(Pair {
                        producer,
                        consumer,
                        span,
                        gpu: self.code.subtarget.gpu,
                    });
                    if present < needed
                        && rule.across.1.contains(&passed)
                        && is_prepared
                        && !is_rewritten
                    {
                        note(&mut self.shortfalls, id, rule, needed - present);
                    }
                }
                present += rule.measure.of(producer);
                passed += u8::from(producer.is.intersects(rule.across.0));
                if producer.is.intersects(rule.cures) || present >= rule.reach {
                    break;
                }
            }
        }
    }
}

fn by_walking(code: &Function) -> Shortfalls {
    let rows = TABLE
        .iter()
        .filter(|rule| rule.applies_to(&code.subtarget))
        .collect();
    let mut walk = Walk {
        code,
        rows,
        blocks: Vec::new(),
        path: Vec::new(),
        shortfalls: Shortfalls::new(),
    };
    walk.visit(code.flow.block_of(0), Exposure::default());
    walk.shortfalls
}

fn by_solving(code: &Function) -> Shortfalls {
    let mut shortfalls = Shortfalls::new();
    for (_, found) in Solver::new(code, false).log() {
        note(
            &mut shortfalls,
            found.consumer,
            found.rule,
            found.needed - found.present,
        );
    }
    shortfalls
}

#[test]
fn the_analysis_finds_what_a_walk_of_all_paths_finds() {
    for (gpu, pool) in POOLS {
        let mut faulty = 0;
        for seed in 0..PROGRAMS {
            let text = program(pool, &mut Rng::new(seed));
            let (walked, solved) =
                with_code(&text, gpu, |code| (by_walking(code), by_solving(code)));
            assert_eq!(solved, walked, "{gpu}:\n{text}");
            faulty += u64::from(!walked.is_empty());
        }
        assert!(
            (5..PROGRAMS).contains(&faulty),
            "{gpu}: {faulty} programs have a fault"
        );
    }
}

#[test]
fn the_remedies_leave_no_fault_on_any_path() {
    for (gpu, pool) in POOLS {
        for seed in 0..PROGRAMS {
            let mut text = program(pool, &mut Rng::new(seed));
            let lacking =
                |code: &Function| fix::additions(code, &analyze(code, &Callees::default(), false));
            for _ in 0..8 {
                let additions = with_code(&text, gpu, lacking).expect("no symbols");
                text = fix::insert(&text, additions);
            }
            assert!(
                with_code(&text, gpu, by_walking).is_empty(),
                "{gpu}:\n{text}"
            );
        }
    }
}
