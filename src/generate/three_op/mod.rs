use super::File;

pub fn files() -> anyhow::Result<Vec<File>> {
    anyhow::bail!("this family is not written yet")
}
