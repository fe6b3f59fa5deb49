// Hashes the messages in +cases=FILE at every unrolling. Each is four bits (length, sha3, whether to
// stall), a size, and size / 8 + 1 words. Prints: rounds for each clock, clocks taken, digest.
module bench;
  reg clock = 0;
  wire [6:0] finished;

  always #1 clock <= !clock;
  always @(posedge clock) if (&finished) $finish;

  for (genvar i = 0; i < 7; i++) begin : unrolling
    feeder #(i < 4 ? i + 1 : i == 4 ? 6 : i == 5 ? 8 : 12) feeder (clock, finished[i]);
  end
endmodule

module feeder #(
    parameter integer ROUNDS = 1
) (
    input wire clock,
    output reg finished = 0
);
  reg start = 1, sha3, stalls, valid = 0, last, moved = 0;
  reg [1:0] length;
  reg [2:0] last_bytes;
  reg [63:0] word;
  wire ready, done;
  wire [511:0] digest;
  integer file, size, now = 0, began;
  string path;

  keccak_core #(ROUNDS) core (.*);

  always @(posedge clock) {moved, now} <= {valid && ready, now + 32'd1};

  task automatic send;
    reg [63:0] read;

    if ($fscanf(file, "%h", read) != 1) $fatal(1, "a word is missing");
    while (stalls && $urandom % 3 == 0) begin
      {valid, word} = {1'b0, $urandom, $urandom};
      @(negedge clock);
    end
    {valid, word} = {1'b1, read};
    do @(negedge clock); while (!moved);
  endtask

  initial begin
    reg [3:0] mode;

    if (!$value$plusargs("cases=%s", path)) $fatal(1, "give +cases=FILE");
    file = $fopen(path, "r");
    @(negedge clock);
    while ($fscanf(file, "%b %d", mode, size) == 2) begin
      {start, length, sha3, stalls} = {1'b1, mode};
      @(negedge clock);
      // The core must have kept the settings.
      {start, length, sha3, began, last_bytes} = {1'b0, ~length, !sha3, now, size[2:0]};
      for (integer left = size; left >= 0; left -= 8) begin
        last = left < 8;
        send();
      end
      // `valid` stays high, and the core must take no more.
      while (!done) @(negedge clock);
      began = now - began;
      repeat (2) @(negedge clock);
      $display("%0d %0d %h", ROUNDS, began, digest);
    end
    finished = 1;
  end
endmodule
