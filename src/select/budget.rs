use super::{Allowance, part_of};

/// Room in the prompt, and in stored state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub tokens: u32,
    pub bytes: usize,
}

impl Budget {
    /// False, with nothing spent, if there is too little.
    pub fn spend(&mut self, cost: Budget) -> bool {
        let fits = cost.tokens <= self.tokens && cost.bytes <= self.bytes;
        if fits {
            *self = self.less(cost);
        }
        fits
    }

    pub fn less(self, cost: Budget) -> Budget {
        Budget { tokens: self.tokens.saturating_sub(cost.tokens), bytes: self.bytes.saturating_sub(cost.bytes) }
    }

    /// Lends `work` its allowance, and takes back what it leaves.
    pub fn lend<T>(&mut self, allowance: Allowance, work: impl FnOnce(&mut Budget) -> T) -> T {
        let tokens = part_of(self.tokens, allowance.share).min(allowance.most_tokens);
        let lent = Budget { tokens, bytes: (self.bytes as f64 * allowance.share) as usize };
        let mut left = lent;
        let done = work(&mut left);
        *self = self.less(lent.less(left));
        done
    }
}
