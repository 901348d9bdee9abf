//! A GPU together with the features that are on for one function.

use super::{Feature, Generation, Gpu};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subtarget {
    pub gpu: &'static Gpu,
    /// The triple's operating system: `amdhsa`, `amdpal`, `mesa3d` or `unknown`.
    pub os: String,
    /// One bit for each `Feature`.
    features: u128,
    /// XNACK is said to be off, which is more than not being said to be on.
    rules_out_xnack: bool,
}

const _: () = assert!(Feature::ALL.len() <= u128::BITS as usize);

impl Subtarget {
    /// With just these features.
    pub fn new(gpu: &'static Gpu, os: &str, features: impl IntoIterator<Item = Feature>) -> Self {
        let mut subtarget = Subtarget {
            gpu,
            os: os.to_owned(),
            features: 0,
            rules_out_xnack: false,
        };
        for feature in features {
            subtarget.set(feature, true);
        }
        subtarget
    }

    /// With the features that this version of LLVM gives the GPU.
    pub fn with_defaults(gpu: &'static Gpu, os: &str, llvm_major: u32) -> Self {
        let features = Feature::ALL.iter().copied();
        Subtarget::new(
            gpu,
            os,
            features.filter(|feature| feature.is_default_on(gpu, llvm_major)),
        )
    }

    pub fn set(&mut self, feature: Feature, is_on: bool) {
        if is_on {
            self.features |= 1 << feature as u32;
        } else {
            self.features &= !(1 << feature as u32);
        }
    }

    /// Applies a list such as `+cumode,-xnack`, from `-mattr` or `"target-features"`. Features that
    /// nothing here asks about are passed over.
    pub fn apply(&mut self, list: &str) {
        let (mut asks_wave32, mut asks_wave64) = (false, false);
        for item in list.split(',') {
            let is_on = !item.starts_with('-');
            match item.trim_start_matches(['+', '-']) {
                "wavefrontsize32" => asks_wave32 = is_on,
                "wavefrontsize64" => asks_wave64 = is_on,
                name => {
                    if let Some(feature) = Feature::named(name) {
                        self.set(feature, is_on);
                    }
                }
            }
        }
        self.adopt_xnack(list.split(','));
        // Turning one size off does not ask for the other: the GPU then keeps its default.
        if asks_wave32 || asks_wave64 {
            self.set(Feature::Wave32, asks_wave32);
        }
    }

    /// Takes only the mode of XNACK from a list of features. The last word on it counts.
    pub fn adopt_xnack<'a>(&mut self, features: impl IntoIterator<Item = &'a str>) {
        for feature in features {
            if feature.trim_start_matches(['+', '-']) == Feature::Xnack.name() {
                self.rules_out_xnack = feature.starts_with('-');
            }
        }
    }

    /// Whether an access may be issued again after a page fault. Code that does not say must allow for it.
    pub fn may_replay(&self) -> bool {
        self.has(Feature::XnackSupport) && !self.rules_out_xnack
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features & 1 << feature as u32 != 0
    }

    pub fn generation(&self) -> Generation {
        self.gpu.generation
    }

    pub fn wave_size(&self) -> u32 {
        if self.has(Feature::Wave32) { 32 } else { 64 }
    }
}
