//! The rules, one row each: GPUs, dependency, sources; producer; consumer; distance or cure.
//!
//! A distance counts what lies strictly between the two instructions. The sources are AMD's ISA
//! manuals ("ISA"; section 4.5 of CDNA2 and CDNA4, and 7.9.1 of RDNA3.5), the code that LLVM
//! emits ("LLVM") and the hazards that Mesa's compiler lists ("ACO"). Where they disagree, the row
//! says how, and its findings are warnings.

mod gcn;
mod mfma;
mod rdna;

use std::sync::LazyLock;

use super::rule::Rule;

pub static TABLE: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let parts = [
        gcn::rows(),
        gcn::cdna3_rows(),
        gcn::replay_rows(),
        mfma::gfx908_rows(),
        mfma::rows(),
    ];
    let later = [
        rdna::gfx10_rows(),
        rdna::gfx11_rows(),
        rdna::gfx12_rows(),
        rdna::gfx1250_rows(),
    ];
    parts.into_iter().chain(later).flatten().collect()
});
