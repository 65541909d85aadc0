"""Files as instruments and tools write them, all of the same 600 samples."""

import io

import numpy as np
import soundfile


def make_truth():
    """Return the columns ``x`` and ``d`` in volts, and ``x_code`` and ``d_code`` at 8192 a volt."""
    x = np.round(np.random.default_rng(7).normal(0, 0.1, 600), 4)
    d = np.round(np.convolve(x, [0.5, -0.2])[:600], 4)
    return {"x": x, "d": d, "x_code": np.round(8192 * x), "d_code": np.round(8192 * d)}


def write_all(folder, truth):
    for name, content in _files(truth).items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def _files(truth):
    x, d = truth["x"].tolist(), truth["d"].tolist()
    x_code, d_code = truth["x_code"].astype(int), truth["d_code"].astype(int)

    def lines(row, *columns):
        cells = zip(*(columns or (x, d)), strict=True)
        return "".join(row.format(*values, n=n) + "\r\n" for n, values in enumerate(cells))

    def analyser(radix, style, width=16, probes="x[15:0],d[15:0]"):
        header = f"Sample in Buffer,Sample in Window,TRIGGER,{probes}\r\n"
        header += f"Radix - UNSIGNED,UNSIGNED,UNSIGNED,{radix},{radix}\r\n"
        return header + lines(f"{{n}},{{n}},0,{style},{style}", x_code % 2**width, d_code % 2**width)

    def octave(name, values):
        return f"# name: {name}\n# type: matrix\n# rows: 600\n# columns: 1\n" + lines(" {}", values)

    soundfile.write(wav := io.BytesIO(), np.column_stack([x, d]), 8000, format="WAV")
    wav = wav.getvalue()
    return {
        "ints_zeropad_hdr.csv": "x,d\r\n" + lines("{:04},{:04}", x_code // 16 + 512, d_code // 16 + 512),
        "ila_binary.csv": analyser("BINARY", "{:016b}"),
        "ila_unsigned.csv": analyser("UNSIGNED", "{}"),
        "ila_hex.csv": analyser("HEX", "{:04x}"),
        "ila_18_bits.csv": analyser("HEX", "{:05x}", 18, "top/adc_0/x[17:0],top/d[17:0]"),
        "readmemb.mem": lines("{:016b}", x_code % 2**16),
        "readmemh.hex": lines("{:04x}", x_code % 2**16),
        "v.coe": "memory_initialization_radix=10;\r\nmemory_initialization_vector=\r\n"
        + (lines("{},", x_code).rstrip(",\r\n") + ";\r\n"),
        "one_row.csv": ",".join(map(str, x)),
        "two_rows.csv": "".join(",".join(map(str, row)) + "\n" for row in (x, d)),
        "pandas0.csv": "0,1\n" + lines("{},{}"),
        "octave.txt": "# Created by Octave\n" + octave("x", x) + octave("d", d),
        "pico_mixed.csv": "Time,Channel A,Channel B\r\n(us),(V),(mV)\r\n\r\n"
        + lines("{n},{},{:.1f}", x, truth["d"] * 1000),
        "real_scope_channels.csv": "x-axis,1,2\r\nsecond,Volt,Volt\r\n" + lines("{n}E-06,{:.4E},{:.4E}"),
        "real_scope_headings.csv": "CH1,CH2,Start,Increment,\r\nVolt,Volt,-3.92000e-03,2.00000e-05\r\n"
        + lines("{:.4e},{:.4e},"),
        "physionet.csv": "'Elapsed time','MLII','V5'\r\n'hh:mm:ss.mmm','mV','mV'\r\n"
        + lines("'0:00.{n:03}',{},{}"),
        "labview.lvm": "LabVIEW Measurement\t\r\nWriter_Version\t2\r\n***End_of_Header***\t\r\n\t\r\n"
        "Channels\t2\t\t\r\nSamples\t600\t600\t\r\nX0\t0.0\t0.0\t\r\n***End_of_Header***\t\t\t\r\n"
        "X_Value\tai0\tai1\tComment\r\n" + lines("0.{n:06}\t{:.6f}\t{:.6f}"),
        "excel_unicode.txt": ("x\td\r\n" + lines("{}\t{}")).encode("utf-16"),
        "cp1252.csv": ("Zeit;x in µV;d in µV\r\n" + lines("{n};{};{}").replace(".", ",")).encode("cp1252"),
        "trunc.wav": wav[: 44 + 1200],
        "zero_size.wav": wav[:40] + bytes(4) + wav[44:],
    }
