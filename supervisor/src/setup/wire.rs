//! Modes and levels as the protocol spells them.

use stell_permissions::Mode;
use stell_proto::v1::{self, SandboxLevel};
use stell_sandbox::Level;

pub(crate) trait Wire: Copy + PartialEq + 'static {
    type Form: Copy + PartialEq + Default + Into<i32> + 'static;
    const FORMS: &[(Self, Self::Form)];

    fn from_wire(form: Self::Form) -> Option<Self> {
        Self::FORMS.iter().find(|(_, known)| *known == form).map(|(value, _)| *value)
    }

    fn to_wire(self) -> i32 {
        let form = Self::FORMS.iter().find(|(known, _)| *known == self).map(|(_, form)| *form);
        form.unwrap_or_default().into()
    }
}

impl Wire for Mode {
    type Form = v1::Mode;
    const FORMS: &[(Self, v1::Mode)] = &[
        (Self::Plan, v1::Mode::Plan),
        (Self::Ask, v1::Mode::Ask),
        (Self::AcceptEdits, v1::Mode::AcceptEdits),
        (Self::Auto, v1::Mode::Auto),
        (Self::Bypass, v1::Mode::Bypass),
    ];
}

impl Wire for Level {
    type Form = SandboxLevel;
    const FORMS: &[(Self, SandboxLevel)] = &[
        (Self::ReadOnly, SandboxLevel::ReadOnly),
        (Self::Workspace, SandboxLevel::Workspace),
        (Self::FullAccess, SandboxLevel::FullAccess),
        (Self::Unrestricted, SandboxLevel::Unrestricted),
    ];
}
