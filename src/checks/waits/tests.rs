//! The algebra that the fixpoint rests on. The rules are tested through files in `llvm-tests/checker`.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::hardware::{Hardware, Stream};
use super::state::{Claim, EndedBy, Place, State};
use crate::gpu::{Counter, Gpu, Subtarget};

fn state() -> impl Strategy<Value = State> {
    let claim = (
        0..2u16,
        0..4u8,
        proptest::option::of(0..7u32),
        proptest::sample::select(&[Stream::Lds, Stream::VectorLoad, Stream::Scalar][..]),
    )
        .prop_map(|(site, age, wait, stream)| {
            let ended_by = wait.map(|wait| EndedBy {
                wait,
                counter: Counter::Load,
                has_given_reason: false,
            });
            Claim {
                age,
                ended_by,
                ..Claim::new(stream, Place::DirectLoad(site), 0, 0)
            }
        });
    proptest::collection::vec(claim, 0..16)
        .prop_map(|claims| joined(&State::default(), &State { claims }))
}

fn joined(first: &State, second: &State) -> State {
    let mut state = first.clone();
    state.join(second, |_| {});
    state
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn joining_is_a_semilattice(a in state(), b in state(), c in state()) {
        prop_assert_eq!(joined(&a, &b), joined(&b, &a));
        prop_assert_eq!(joined(&joined(&a, &b), &c), joined(&a, &joined(&b, &c)));
        prop_assert!(!joined(&a, &b).join(&b, |_| {}), "a second join must change nothing");
    }

    #[test]
    fn a_join_changes_no_certain_claim_and_loses_none(a in state(), b in state(), count in 0..4u8) {
        let gpu = Gpu::named("gfx900").expect("a GPU");
        let hardware = Hardware::new(&Subtarget::with_defaults(gpu, "amdhsa", 22));
        let waited = |mut state: State| {
            state.wait((Counter::Ds, count), None, &hardware, |_, _| {});
            state
        };
        let pending = |state: &State, only_certain: bool| -> BTreeSet<_> {
            let claims = state.claims.iter();
            claims
                .filter(|claim| claim.ended_by.is_none() && !(only_certain && claim.is_doubtful))
                .map(|claim| (claim.stream, claim.place))
                .collect()
        };
        let together = waited(joined(&a, &b));
        let apart = joined(&waited(a), &waited(b));
        prop_assert_eq!(pending(&together, true), pending(&apart, true));
        prop_assert!(pending(&together, false).is_superset(&pending(&apart, false)));
    }

    #[test]
    fn joining_never_forgets_what_is_really_in_flight(a in state(), b in state()) {
        let both = joined(&a, &b);
        for claim in a.claims.iter().chain(&b.claims).filter(|claim| claim.ended_by.is_none()) {
            let is_kept = |kept: &Claim| Claim { age: claim.age, hides_older: claim.hides_older, ..*kept } == *claim && kept.age <= claim.age;
            prop_assert!(both.claims.iter().any(is_kept));
        }
    }
}
