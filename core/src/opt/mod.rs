//! Passes that simplify LLVM IR.
