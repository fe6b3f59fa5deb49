// Keccak and SHA-3 at all four lengths, with padding. docs/optional/keccak-core.md describes the ports.
module keccak_core #(
    parameter integer ROUNDS_PER_CLOCK = 1  // 1, 2, 3, 4, 6, 8 or 12
) (
    input wire clock,
    // Begins a message, and takes `length` and `sha3`. It is also the reset.
    input wire start,
    input wire [1:0] length,  // 0 to 3: 224, 256, 384 or 512 bits
    input wire sha3,  // 0: Keccak's own padding, as in Ethereum
    // A word moves when `valid` and `ready` are both high. Its first byte is the lowest.
    input wire valid,
    output wire ready,
    input wire [63:0] word,
    input wire last,
    input wire [2:0] last_bytes,  // The last word holds 0 to 7 bytes.
    output wire done,
    output wire [511:0] digest  // First byte lowest. Zeros until `done`, and past the length.
);
  localparam integer CLOCKS = 24 / ROUNDS_PER_CLOCK;

  if (CLOCKS * ROUNDS_PER_CLOCK != 24) begin : refuse
    ROUNDS_PER_CLOCK_must_divide_24 error ();
  end

  // FIPS 202, algorithm 5: seven bits for each round.
  function [167:0] round_constants(input [7:0] seed);
    integer i;
    reg [7:0] lfsr;
    begin
      lfsr = seed;
      for (i = 0; i < 168; i = i + 1) begin
        round_constants[i] = lfsr[0];
        lfsr = {lfsr[6:0], 1'b0} ^ (lfsr[7] ? 8'h71 : 8'h00);
      end
    end
  endfunction

  localparam [167:0] CONSTANTS = round_constants(1);

  reg [1599:0] state;
  reg [1:0] size;
  reg is_sha3, permuting, ended;
  reg [4:0] lane, step;
  // Looked up a clock early, to keep it off the path through the rounds.
  reg [7*ROUNDS_PER_CLOCK-1:0] constants;

  wire [4:0] last_lane = size == 0 ? 17 : size == 1 ? 16 : size == 2 ? 12 : 8;
  wire [63:0] kept = ~(~64'b0 << {last_bytes, 3'b0});
  wire [63:0] suffix = (is_sha3 ? 64'h06 : 64'h01) << {last_bytes, 3'b0};
  wire [63:0] padded = last ? word & kept | suffix : word;
  wire taking = valid && ready;
  wire last_step = step == CLOCKS[4:0] - 1;
  wire [4:0] next_step = permuting && !last_step ? step + 1 : 0;
  wire [1599:0] absorbed;

  genvar i;
  for (i = 0; i < 25; i = i + 1) begin : absorb
    wire here = i < 18 && lane == i;
    wire closes = (i == 17 || i == 16 || i == 12 || i == 8) && last && last_lane == i;

    assign absorbed[64*i+:64] = state[64*i+:64] ^ (here ? padded : 64'b0) ^ {closes, 63'b0};
  end

  for (i = 0; i < ROUNDS_PER_CLOCK; i = i + 1) begin : rounds
    wire [1599:0] in, out;

    if (i == 0) begin : first
      assign in = state;
    end else begin : later
      assign in = rounds[i-1].out;
    end
    keccak_round round (
        .state(in),
        .constant(constants[7*i+:7]),
        .next(out)
    );
  end

  assign ready = !start && !permuting && !ended;
  assign done = ended && !permuting;
  assign digest = {512{done}} & state[511:0] &
      {{128{size == 3}}, {128{size >= 2}}, {32{size >= 1}}, {224{1'b1}}};

  always @(posedge clock) begin
    step <= next_step;
    constants <= CONSTANTS[7*ROUNDS_PER_CLOCK*next_step+:7*ROUNDS_PER_CLOCK];
    if (start) begin
      state <= 0;
      {size, is_sha3} <= {length, sha3};
      {permuting, ended, lane} <= 0;
    end else if (permuting) begin
      state <= rounds[ROUNDS_PER_CLOCK-1].out;
      permuting <= !last_step;
    end else if (taking) begin
      state <= absorbed;
      lane <= lane == last_lane ? 0 : lane + 1;
      permuting <= last || lane == last_lane;
      ended <= last;
    end
  end
endmodule
