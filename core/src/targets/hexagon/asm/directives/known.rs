//! The directives that llvm-mc accepts for Hexagon and that do not change what instructions there are.

#[rustfmt::skip]
pub(super) const WITHOUT_EFFECT: &[&str] = &[
    // Sections and alignment.
    "text", "data", "bss", "rodata", "tdata", "tbss", "section", "subsection", "pushsection", "popsection", "previous",
    "align", "align32", "balign", "balignl", "balignw", "p2align", "p2alignl", "p2alignw", "falign", "org",
    // Data.
    "byte", "2byte", "8byte", "short", "half", "hword", "value", "quad", "octa", "float", "single", "double", "ascii",
    "asciz", "string", "base64", "sleb128", "uleb128", "zero", "skip", "space", "fill", "incbin", "reloc",
    "dc", "dc.a", "dc.b", "dc.d", "dc.l", "dc.s", "dc.w", "dcb", "dcb.b", "dcb.d", "dcb.l", "dcb.s", "dcb.w",
    "ds", "ds.b", "ds.d", "ds.l", "ds.p", "ds.s", "ds.w", "ds.x",
    // Symbols.
    "local", "hidden", "internal", "protected", "extern", "size", "symver", "weakref", "memtag", "addrsig",
    "addrsig_sym", "cg_profile", "lto_discard", "lto_set_conditional",
    // Debug and unwind information.
    "file", "line", "loc", "loc_label", "pseudoprobe", "cfi_sections", "cfi_startproc", "cfi_endproc", "cfi_def_cfa",
    "cfi_def_cfa_offset", "cfi_def_cfa_register", "cfi_adjust_cfa_offset", "cfi_llvm_def_aspace_cfa", "cfi_offset",
    "cfi_rel_offset", "cfi_val_offset", "cfi_register", "cfi_restore", "cfi_same_value", "cfi_undefined",
    "cfi_remember_state", "cfi_restore_state", "cfi_return_column", "cfi_signal_frame", "cfi_window_save",
    "cfi_escape", "cfi_label", "cfi_personality", "cfi_lsda",
    // Notes.
    "attribute", "ident", "version", "print", "macros_on", "macros_off",
];
