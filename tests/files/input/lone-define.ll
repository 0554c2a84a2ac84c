; test: compile --target hexagon
; note[fragment]: undefined globals such as `@limit` are taken to be external; undefined attributes such as `#3`
define dso_local i32 @clip(i32 noundef %0) local_unnamed_addr #3 !dbg !40 {
    #dbg_value(i32 %0, !41, !DIExpression(), !42)
  %2 = load i32, ptr @limit, align 4, !dbg !43, !tbaa !7
  call void @llvm.dbg.value(metadata i32 %2, metadata !44, metadata !DIExpression()), !dbg !42
  %3 = tail call i32 @llvm.smin.i32(i32 %0, i32 %2), !dbg !45
  ret i32 %3, !dbg !46
}
; CHECK: limit
; CHECK: min(
