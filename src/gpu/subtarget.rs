use super::{Generation, Gpu};

/// A GPU together with the features LLVM has on for one function.
#[derive(Debug, PartialEq, Eq)]
pub struct Subtarget {
    pub gpu: &'static Gpu,
    /// The triple's operating system: `amdhsa`, `amdpal`, `mesa3d` or `unknown`.
    pub os: String,
    features: Vec<&'static str>,
}

impl Subtarget {
    pub fn new(gpu: &'static Gpu, os: &str, mut features: Vec<&'static str>) -> Self {
        features.sort_unstable();
        Subtarget {
            gpu,
            os: os.to_owned(),
            features,
        }
    }

    /// Whether a feature is on, by its name in `llc -mattr=help`.
    pub fn has(&self, feature: &str) -> bool {
        self.features.binary_search(&feature).is_ok()
    }

    pub fn generation(&self) -> Generation {
        self.gpu.generation
    }

    pub fn wave_size(&self) -> u32 {
        if self.has("wavefrontsize32") { 32 } else { 64 }
    }
}
