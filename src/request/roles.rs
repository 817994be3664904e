//! Keeps the order of roles legal where we have put a message in or taken some out.
//!
//! The chat templates of many open models refuse a request unless the user and the assistant take turns. Calls and
//! results do not count as turns. So wherever a seam of ours would bring two of one role together, a bridge goes between.

use super::Piece;
use crate::base::models::Vendor;
use crate::history::{Entry, Kind, Part, Role, Side, markup};
use crate::reading::Inputs;

/// How many entries before a bridge can show that replies carry their reasoning in a field.
const REASONING_REACH: usize = 64;

#[derive(Default)]
pub struct Roles {
    /// Of the last piece, and of the last that counts as a turn.
    last: Option<Role>,
    last_turn: Option<Role>,
    /// The request has a record, so its order is ours to answer for from the first message.
    has_record: bool,
}

/// Claude takes a later system message only between a user turn and a reply.
pub fn has_strict_system(inputs: &Inputs) -> bool {
    inputs.settings.format.rules().native_system && inputs.settings.model.vendor == Vendor::Anthropic
}

impl Roles {
    pub fn new(has_record: bool) -> Roles {
        Roles { has_record, ..Roles::default() }
    }

    pub fn note(&mut self, piece: &Piece) {
        self.last = Some(piece.role);
        let has = |test: fn(&Part) -> bool| piece.entry().is_some_and(|entry| entry.has(test));
        // Reasoning, and what the provider ran itself, are no turns where they are items of their own.
        let is_aside = |entry: &Entry| entry.parts.is_empty() || entry.message_items == 0 && !entry.has_text();
        self.last_turn = match piece.role {
            // A call answers the user's turn and leaves the assistant's open.
            Role::Assistant if has(|part| part.call().is_some_and(|call| call.side == Side::Client)) => {
                Some(Role::User)
            }
            Role::Assistant if piece.entry().is_some_and(is_aside) => self.last_turn,
            Role::User | Role::Assistant => Some(piece.role),
            Role::System | Role::Tool => self.last_turn,
        };
    }

    /// The role of the bridge that `piece` needs ahead of it, at a seam.
    pub fn bridge_to(&self, inputs: &Inputs, piece: &Piece) -> Option<Role> {
        let rules = inputs.settings.format.rules();
        let is_strict = has_strict_system(inputs);
        let has = |test: fn(&Kind) -> bool| piece.entry().is_some_and(|entry| entry.has(|part| test(&part.kind)));
        let answers_call = piece.role != Role::Assistant && has(|kind| matches!(kind, Kind::Result(_)));
        // A history that has lost its task may have nothing left ahead of a step that is kept.
        let lacks_opening = self.last.is_none_or(|last| last == Role::System)
            && self.last_turn.is_none()
            && (rules.bundled_results || piece.at > 0 || self.has_record);
        match (self.last, piece.role) {
            _ if answers_call => None,
            (Some(Role::System), role) if is_strict && role != Role::Assistant => Some(Role::Assistant),
            (None | Some(Role::Assistant), Role::System) if is_strict => Some(Role::User),
            (_, Role::Assistant) if lacks_opening && !has(|kind| matches!(kind, Kind::ServerSummary)) => {
                Some(Role::User)
            }
            (Some(Role::Assistant), Role::Assistant)
                if self.last_turn == Some(Role::Assistant) || rules.bundled_results =>
            {
                Some(Role::User)
            }
            // An approval is answered within the reply, which goes on being the assistant's turn.
            (Some(Role::Tool), Role::Assistant) if self.last_turn == Some(Role::Assistant) => Some(Role::User),
            (_, Role::User) if self.last_turn == Some(Role::User) => Some(Role::Assistant),
            _ => None,
        }
    }
}

pub fn bridge<'a>(inputs: &Inputs, role: Role, at: usize) -> Piece<'a> {
    if role == Role::User {
        return Piece::said(inputs, role, markup::note("Continue."), at);
    }
    let mut piece = Piece::said(inputs, role, markup::BRIDGE.into(), at);
    let has_reasoned = inputs.transcript.outline.has_reasoning_field(at.saturating_sub(REASONING_REACH)..at);
    let fields = inputs.settings.format.reply_fields(&inputs.settings.model, has_reasoned);
    if !fields.is_empty() {
        piece.edit().ops.extend(fields);
    }
    piece
}

/// Adds a message of ours to the end of a request, after any bridge that it needs.
pub fn append<'a>(inputs: &Inputs, pieces: &mut Vec<Piece<'a>>, piece: Piece<'a>) {
    let mut roles = Roles::default();
    pieces.iter().for_each(|piece| roles.note(piece));
    pieces.extend(roles.bridge_to(inputs, &piece).map(|role| bridge(inputs, role, piece.at)));
    pieces.push(piece);
}
