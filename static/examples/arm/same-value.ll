; title: One address for both ways
; look: The address of `counter` is made once, before the branch. The second compare finds its flags still set.
; pass: machine-cse, machine-latecleanup
target triple = "armv7a-unknown-linux-gnueabihf"

@counter = global i32 0

declare void @below(i32)
declare void @above(i32)

define void @classify(i32 %x, i32 %limit) {
entry:
  %less = icmp slt i32 %x, %limit
  br i1 %less, label %low, label %rest

rest:
  %more = icmp sgt i32 %x, %limit
  br i1 %more, label %high, label %same

low:
  %count = load i32, ptr @counter
  tail call void @below(i32 %count)
  ret void

high:
  store i32 %x, ptr @counter
  tail call void @above(i32 %x)
  ret void

same:
  store i32 0, ptr @counter
  ret void
}
