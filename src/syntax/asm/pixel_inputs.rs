//! The ways in which assembly states `SPI_PS_INPUT_ADDR`, the inputs that a pixel shader is given.

/// The address by which `.AMDGPU.config` names that register.
pub(super) const REGISTER: &str = "165584";
/// The key by which PAL's metadata names it, up to its second version.
const KEY: &str = "0xa1b4";

/// How the third version of PAL's metadata names those inputs, from the lowest bit.
#[rustfmt::skip]
const NAMES: [&str; 16] = [
    "persp_sample", "persp_center", "persp_centroid", "persp_pull_model", "linear_sample", "linear_center",
    "linear_centroid", "line_stipple_tex", "pos_x_float", "pos_y_float", "pos_z_float", "pos_w_float",
    "front_face", "ancillary", "sample_coverage", "pos_fixed_pt",
];

/// `from_here` is the text from the start of that line of PAL's metadata on.
pub(super) fn in_metadata(line: &str, from_here: &str) -> Option<u64> {
    if line
        .strip_prefix('\'')
        .is_some_and(|key| key.starts_with(KEY))
    {
        return hexadecimal(line.rsplit(' ').next()?);
    }
    let bit = |line: &str| {
        let (name, value) = line.trim().strip_prefix('.')?.split_once("_ena:")?;
        let position = NAMES.iter().position(|known| *known == name)?;
        Some(u64::from(value.trim() == "true") << position)
    };
    let bits = from_here.lines().skip(1).map_while(bit);
    (line == ".spi_ps_input_addr:").then(|| bits.fold(0, |mask, bit| mask | bit))
}

/// The first version of PAL's metadata is a list of keys and values.
pub(super) fn in_register_list(list: &str) -> Option<u64> {
    let words: Vec<_> = list.split(',').collect();
    let [_, value] = words.as_chunks().0.iter().find(|[key, _]| *key == KEY)?;
    hexadecimal(value)
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}
