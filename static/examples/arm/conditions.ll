; title: Conditions without branches
; look: Two tests become a chain of compares, and the short branch a conditional store.
; pass: if-converter, conditional-compares
target triple = "armv7a-linux-gnueabihf"

define void @record(i32 %x, i32 %y, ptr %out) {
entry:
  %first = icmp sgt i32 %x, 3
  %second = icmp ult i32 %y, 70
  %both = and i1 %first, %second
  br i1 %both, label %store, label %done

store:
  store i32 %y, ptr %out
  br label %done

done:
  ret void
}
