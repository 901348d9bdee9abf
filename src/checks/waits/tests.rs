//! The algebra that the fixpoint rests on. The rules are tested through files in `llvm-tests/checker`.

use proptest::prelude::*;

use super::hardware::Stream;
use super::state::{Claim, EndedBy, Place, State};
use crate::gpu::Counter;

fn state() -> impl Strategy<Value = State> {
    let claim = (
        0..2u16,
        0..4u8,
        proptest::option::of(0..7u32),
        any::<bool>(),
    )
        .prop_map(|(site, age, wait, is_lds)| {
            let stream = if is_lds {
                Stream::Lds
            } else {
                Stream::VectorLoad
            };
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
    fn joining_never_forgets_what_is_really_in_flight(a in state(), b in state()) {
        let both = joined(&a, &b);
        for claim in a.claims.iter().chain(&b.claims).filter(|claim| claim.ended_by.is_none()) {
            let is_kept = |kept: &Claim| Claim { age: claim.age, hides_older: claim.hides_older, ..*kept } == *claim && kept.age <= claim.age;
            prop_assert!(both.claims.iter().any(is_kept));
        }
    }
}
