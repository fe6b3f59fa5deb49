// One round of Keccak-f[1600], FIPS 202 section 3. Lane (x, y) starts at bit 64 (x + 5y).
module keccak_round (
    input  wire [1599:0] state,
    // The round constant's bits 0, 1, 3, 7, 15, 31 and 63. Its others are always 0.
    input  wire [   6:0] constant,
    output wire [1599:0] next
);
  // Algorithm 2: how far rho turns a lane.
  function integer offset(input integer lane);
    integer t, at;
    begin
      offset = 0;
      at = 1;
      for (t = 0; t < 24; t = t + 1) begin
        if (at == lane) offset = (t + 1) * (t + 2) / 2 % 64;
        at = at / 5 + 5 * ((2 * (at % 5) + 3 * (at / 5)) % 5);
      end
    end
  endfunction

  wire [63:0] parity[0:4];
  wire [63:0] moved[0:24];
  wire [63:0] iota = {
    constant[6], 31'b0, constant[5], 15'b0, constant[4], 7'b0, constant[3], 3'b0, constant[2], 1'b0,
    constant[1:0]
  };

  genvar x, y;
  for (x = 0; x < 5; x = x + 1) begin : column
    wire [63:0] right = parity[(x+1)%5];
    wire [63:0] theta = parity[(x+4)%5] ^ {right[62:0], right[63]};

    assign parity[x] = state[64*x+:64] ^ state[64*(x+5)+:64] ^ state[64*(x+10)+:64] ^
        state[64*(x+15)+:64] ^ state[64*(x+20)+:64];

    for (y = 0; y < 5; y = y + 1) begin : row
      localparam integer TURN = offset(x + 5 * y);
      wire [63:0] lane = state[64*(x+5*y)+:64] ^ theta;
      wire [63:0] chi = moved[x+5*y] ^ (~moved[(x+1)%5+5*y] & moved[(x+2)%5+5*y]);

      assign moved[y+5*((2*x+3*y)%5)] = lane << TURN | lane >> 64 - TURN;
      assign next[64*(x+5*y)+:64] = x == 0 && y == 0 ? chi ^ iota : chi;
    end
  end
endmodule
