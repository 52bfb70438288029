//! Jobs sorted by the classes of node that can serve them, so that no queue need be searched.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cluster::{Job, Kernel};

/// For each class, whether it can serve.
type Ability = SmallVec<bool, 16>;

#[derive(Clone, Default)]
pub struct Groups {
    abilities: Vec<Ability>,
    numbers: FxHashMap<Ability, usize>,
}

impl Groups {
    /// The number of a job's group. `per_group` is lengthened so that it has a place for it.
    pub fn of<T: Default>(&mut self, job: Job, kernel: &Kernel, per_group: &mut Vec<T>) -> usize {
        let task = kernel.task(job);
        let ability = kernel.classes().iter().map(|class| class.serves(task)).collect();
        let group = *self.numbers.entry(ability).or_insert_with_key(|ability| {
            self.abilities.push(ability.clone());
            self.abilities.len() - 1
        });
        per_group.resize_with(per_group.len().max(group + 1), T::default);
        group
    }

    /// The number of nodes that can serve a group, given those of each class.
    pub fn able_nodes(&self, group: usize, of_class: impl Iterator<Item = usize>) -> usize {
        of_class.zip(&self.abilities[group]).filter(|(_, is_able)| **is_able).map(|it| it.0).sum()
    }

    pub fn is_served(&self, group: usize, class: usize) -> bool {
        self.abilities[group][class]
    }
}
