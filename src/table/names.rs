//! Matching a name that someone typed to the names that exist.

/// The candidate that `name` is most likely a misspelling of, if any is close.
///
/// One that differs only in case wins. Otherwise one edit is allowed for every three letters, or
/// one in a name of two, and the first of the closest candidates is chosen.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let length = name.chars().count();
    let allowed = (length / 3).max(usize::from(length > 1));
    candidates
        .into_iter()
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= allowed)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// The position of `name`, or else of the only candidate that differs from it just in case.
pub(crate) fn find_name(name: &str, candidates: &[String]) -> Option<usize> {
    candidates.iter().position(|candidate| candidate == name).or_else(|| {
        let name = name.to_lowercase();
        let mut alike = (0..candidates.len()).filter(|&i| candidates[i].to_lowercase() == name);
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// The remedy for an unknown name: the nearest one, or else some of those that exist.
pub(crate) fn suggestion(name: &str, known: &[String]) -> String {
    const SHOWN: usize = 12;
    if let Some(nearest) = nearest(name, known.iter().map(String::as_str)) {
        return format!("did you mean `{nearest}`?");
    }
    match known.len() {
        0 => "there are none".to_owned(),
        1..=SHOWN => format!("choose from `{}`", known.join("`, `")),
        _ => format!("choose from `{}`, …", known[..SHOWN].join("`, `")),
    }
}
