; title: Conditions without branches
; look: The short branch becomes a conditional store, and in `@matches` two tests become a chain of compares.
; pass: if-converter, conditional-compares
target triple = "armv7a-linux-gnueabihf"

define void @record(i32 %x, i32 %y, ptr %out) {
entry:
  %first = icmp eq i32 %x, 3
  %second = icmp eq i32 %y, 7
  %both = and i1 %first, %second
  br i1 %both, label %store, label %done

store:
  store i32 %y, ptr %out
  br label %done

done:
  ret void
}

define i32 @matches(i32 %x, i32 %y) {
  %first = icmp eq i32 %x, 3
  %second = icmp eq i32 %y, 7
  %both = and i1 %first, %second
  %result = zext i1 %both to i32
  ret i32 %result
}
