//! The flags that say how kernels are launched.

use clap::Args;

use crate::checks::sharing::Stated;
use crate::run::launch::{MOST_WORK_ITEMS, WorkGroup};

#[derive(Args, Clone, Debug)]
pub struct LaunchArgs {
    /// Look for races in work-groups of this size [default: as each kernel states, or a guess]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = group_size)]
    group_size: Option<[u32; 3]>,
    /// Give a kernel's integer argument this value, by its name or its position from 0; may be repeated
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = argument)]
    arguments: Vec<(String, u64)>,
}

impl LaunchArgs {
    pub fn stated(&self) -> Stated {
        Stated {
            group_size: self.group_size,
            arguments: self.arguments.clone(),
        }
    }
}

fn group_size(text: &str) -> Result<[u32; 3], String> {
    let mut size = [1; 3];
    for (axis, number) in text.split([',', 'x']).enumerate() {
        let own = size
            .get_mut(axis)
            .ok_or("a work-group has three dimensions")?;
        *own = number
            .trim()
            .parse()
            .map_err(|_| format!("`{number}` is no size"))?;
    }
    if !WorkGroup::is_legal_size(size) {
        return Err(format!(
            "a work-group has 1 to {MOST_WORK_ITEMS} work-items"
        ));
    }
    Ok(size)
}

fn argument(text: &str) -> Result<(String, u64), String> {
    let (name, number) = text
        .split_once('=')
        .ok_or("write it as NAME=VALUE, such as 3=512")?;
    let value = match number.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => number
            .parse()
            .or_else(|_| number.parse().map(i64::cast_unsigned)),
    };
    Ok((
        name.to_owned(),
        value.map_err(|_| format!("`{number}` is no integer"))?,
    ))
}
