//! Looks for fewer work-items and plainer inputs that still show a fault.

use std::mem::discriminant;

use super::fault::{Fault, Judgement, conditions, judge};
use super::search::{Recipe, Subject};
use crate::run::inputs::Input;
use crate::run::inputs::plan::smallest_group;
use crate::run::ir::format::Format;

/// The most steps of the IR to spend on it, and the most inputs to simplify.
const STEP_BUDGET: u64 = 200_000;
const MOST_INPUTS: usize = 32;

/// A trial that shows a fault. Its script has all of its inputs.
pub struct Witness {
    pub recipe: Recipe,
    pub fault: Fault,
}

struct Shrinker<'s> {
    subject: &'s Subject<'s>,
    best: Witness,
    steps: u64,
}

pub fn shrink(subject: &Subject, fault: Fault, recipe: Recipe) -> Witness {
    let best = Witness {
        recipe: recipe.clone(),
        fault,
    };
    let mut shrinker = Shrinker {
        subject,
        best,
        steps: 0,
    };
    shrinker.try_recipe(recipe);
    // A run that never ends is too slow to repeat.
    if !matches!(shrinker.best.fault, Fault::Endless { .. }) {
        shrinker.drop_work_items();
        shrinker.simplify_inputs();
    }
    shrinker.best
}

impl Witness {
    pub fn work_item(&self) -> u32 {
        self.fault
            .difference()
            .map_or(0, |difference| difference.work_item)
    }
}

/// Values to try in the place of an input, from the plainest.
fn plainer(input: &Input) -> Vec<u64> {
    match Format::of(input.scalar) {
        Some(format) => [0., 1., 2., -1.].map(|value| format.encode(value)).into(),
        None => {
            let highest = 1u64 << input.bits.checked_ilog2().unwrap_or(0);
            let mut values = vec![0, 1, 2, input.bits & 0xff, input.bits & 0xffff, highest];
            values.retain(|value| *value < input.bits);
            values
        }
    }
}

impl Shrinker<'_> {
    /// Keeps the recipe if it shows a fault of the same kind.
    fn try_recipe(&mut self, mut recipe: Recipe) -> bool {
        let mut trial = self.subject.prepare(&recipe);
        trial.inventor.record = Some(Vec::new());
        let ended = trial.run();
        self.steps += trial.steps;
        if ended.is_err() {
            return false;
        }
        match judge(&trial, self.subject.code, conditions(&trial, recipe.seed)).0 {
            Judgement::Wrong(fault) if discriminant(&fault) == discriminant(&self.best.fault) => {
                recipe.script = trial.inventor.record.take().unwrap_or_default();
                self.best = Witness { recipe, fault };
                true
            }
            _ => false,
        }
    }

    /// Gives the first work-item the inputs of the one that went wrong, and drops the others.
    fn drop_work_items(&mut self) {
        let (mut recipe, work_item) = (self.best.recipe.clone(), self.best.work_item());
        recipe.group = smallest_group(self.subject.program, recipe.group);
        if recipe.group == self.best.recipe.group {
            return;
        }
        let (own, others): (Vec<Input>, Vec<Input>) = recipe
            .script
            .iter()
            .partition(|input| input.work_item == work_item);
        // What all work-items share was invented for the first of them.
        let shared = others
            .iter()
            .filter(|input| own.iter().all(|own| own.site != input.site));
        recipe.script = own
            .iter()
            .chain(shared)
            .map(|input| Input {
                work_item: 0,
                ..*input
            })
            .collect();
        self.try_recipe(recipe);
    }

    fn simplify_inputs(&mut self) {
        let work_item = self.best.work_item();
        let is_number = |input: &Input| {
            !input.is_address && (input.work_item == work_item || input.work_item == 0)
        };
        let inputs = self.best.recipe.script.iter().enumerate();
        let positions: Vec<_> = inputs
            .filter(|(_, input)| is_number(input))
            .map(|(position, _)| position)
            .take(MOST_INPUTS)
            .collect();
        for position in positions {
            let Some(input) = self
                .best
                .recipe
                .script
                .get(position)
                .copied()
                .filter(is_number)
            else {
                continue;
            };
            for bits in plainer(&input) {
                if bits == input.bits || self.steps > STEP_BUDGET {
                    break;
                }
                let mut recipe = self.best.recipe.clone();
                recipe.script[position].bits = bits;
                if self.try_recipe(recipe) {
                    break;
                }
            }
        }
    }
}
