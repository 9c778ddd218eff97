"""Writes the scene of make.py as TIFF, BMP, GIF, PNM, HEIC, AVIF and unusual JPEGs, and a
panorama of the sample photos.

Needs Pillow, pillow-heif, tifffile, imagecodecs, and libjpeg-turbo's `cjpeg` on PATH.
"""

import io
import subprocess

import numpy as np
import pillow_heif
import tifffile
from make import HERE, ORIENTATION, scene
from PIL import Image

FILL_ORDER = 266
ROWS_PER_STRIP = 278


def add_transparent_corner(image: Image.Image) -> Image.Image:
    """The corner is black but transparent, so it matches the scene only over white."""
    result = image.convert("RGBA")
    result.paste((0, 0, 0, 0), (0, 0, 8, 24))
    return result


def make_exif(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def write_jpegs(image: Image.Image) -> None:
    ppm = io.BytesIO()
    image.resize((2 * image.width, 2 * image.height), Image.Resampling.NEAREST).save(ppm, "PPM")
    options = ["-quality", "75", "-optimize", "-sample", "1x1,2x2,2x2"]
    command = ["cjpeg", *options, "-outfile", str(HERE / "subsampled-luma.jpg")]
    subprocess.run(command, input=ppm.getvalue(), check=True)
    # Large enough to be decoded at half its size, with an ordinary aspect ratio.
    image.convert("L").resize((1001, 563)).save(HERE / "large.jpg", quality=15, optimize=True)


def write_tiffs_with_libtiff(image: Image.Image) -> None:
    image.save(HERE / "lzw.tif", compression="tiff_lzw", strip_size=2000)
    image.convert("YCbCr").save(HERE / "jpeg.tif", compression="jpeg", quality=90, strip_size=4000)
    image.quantize(255).save(HERE / "palette.tif", compression="packbits")
    image.convert("CMYK").save(HERE / "cmyk.tif", compression="tiff_adobe_deflate")
    sideways = image.transpose(Image.Transpose.ROTATE_90)
    sideways.save(HERE / "sideways.tif", compression="tiff_lzw", tiffinfo={ORIENTATION: 6})
    bilevel = image.convert("L").point(lambda value: 255 * (value > 170)).convert("1")
    bilevel.save(HERE / "bilevel.pbm")
    bilevel.save(HERE / "bilevel.bmp")
    bilevel.save(HERE / "bilevel-group4.tif", compression="group4")
    tags = {FILL_ORDER: 2, ROWS_PER_STRIP: 2**32 - 1}
    bilevel.save(HERE / "bilevel-fill-order.tif", compression="group4", tiffinfo=tags)
    tifffile.imwrite(HERE / "bilevel-inverted.tif", ~np.asarray(bilevel), photometric="miniswhite")


def write_tiffs_with_tifffile(image: Image.Image) -> None:
    rgb = np.asarray(image)
    grey = np.asarray(image.convert("L"))
    tifffile.imwrite(
        HERE / "planar-tiles.tif",
        rgb.transpose(2, 0, 1),
        photometric="rgb",
        planarconfig="separate",
        tile=(32, 32),
        compression="zlib",
    )
    tifffile.imwrite(HERE / "jpeg-tiles.tif", rgb, tile=(32, 48), compression="jpeg")
    tifffile.imwrite(
        HERE / "16-bit-bigtiff.tif",
        rgb.astype(np.uint16) * 257,
        bigtiff=True,
        byteorder=">",
        compression="zlib",
        predictor=True,
    )
    tifffile.imwrite(
        HERE / "extra-sample.tif",
        np.dstack([rgb, grey // 2]),
        photometric="rgb",
        extrasamples=["unspecified"],
        compression="lzw",
        predictor=True,
    )
    # The least opacity that gives the scene over white.
    opacity = 255 - rgb.min(axis=2, keepdims=True)
    tifffile.imwrite(
        HERE / "premultiplied.tif",
        np.dstack([rgb - (255 - opacity), opacity]),
        photometric="rgb",
        extrasamples=["assocalpha"],
        compression="zlib",
    )
    heights = grey.astype(np.float32) * 0.01 + 300
    heights[-1, :9] = -9999
    heights[-1, -1] = np.nan
    tifffile.imwrite(HERE / "grey-float.tif", heights, compression="zlib", predictor=True)
    tifffile.imwrite(HERE / "grey-signed.tif", grey.astype(np.int16) * 4 - 500, compression="zlib")
    with tifffile.TiffWriter(HERE / "pages.tif") as writer:
        writer.write(rgb[::4, ::4], subfiletype=1, compression="zlib")
        writer.write(rgb, compression="zlib")
        writer.write(np.zeros((8, 8), np.uint8))
    # The layout of NEF and ARW: a preview in the first IFD, and the sensor data in a sub-IFD.
    with tifffile.TiffWriter(HERE / "camera.nef") as writer:
        writer.write(rgb[::4, ::4], subfiletype=1, subifds=1)
        writer.write(grey.astype(np.uint16), photometric="cfa", compression="zlib")


def write_bitmaps(image: Image.Image) -> None:
    image.save(HERE / "colour.bmp")
    image.quantize(255).save(HERE / "palette.bmp")
    image.save(HERE / "colour.ppm")
    image.save(HERE / "animated.gif", save_all=True, append_images=[Image.new("RGB", image.size)])
    transparent = add_transparent_corner(image)
    transparent.save(HERE / "transparent.gif")
    width, height = image.size
    header = (
        f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    )
    (HERE / "transparent.pam").write_bytes(header.encode() + transparent.tobytes())
    grey = np.asarray(image.convert("L"))
    np.savetxt(
        HERE / "grey-ascii.pgm", grey, "%d", header=f"P2\n{width} {height}\n255", comments=""
    )


def write_heifs(image: Image.Image) -> None:
    pillow_heif.register_heif_opener()
    # The writers turn an EXIF orientation into the container's rotation and mirroring.
    # At twice the size, the rotated image needs no crop, like a camera's.
    doubled = image.resize((2 * image.width, 2 * image.height), Image.Resampling.NEAREST)
    rotated = doubled.transpose(Image.Transpose.ROTATE_90)
    transposed = image.transpose(Image.Transpose.TRANSPOSE)
    for extension in ["heic", "avif"]:
        image.save(HERE / f"colour.{extension}", quality=80)
        add_transparent_corner(image).save(HERE / f"transparent.{extension}", quality=80)
        rotated.save(HERE / f"sideways.{extension}", quality=60, exif=make_exif(6).tobytes())
        transposed.save(HERE / f"mirrored.{extension}", quality=80, exif=make_exif(5).tobytes())
        image.resize((3000, 2000)).save(HERE / f"large.{extension}", quality=5)
    samples = np.asarray(image).astype(np.uint16) * 257
    pillow_heif.from_bytes("RGB;16", image.size, samples.tobytes()).save(
        HERE / "10-bit.heic", quality=80
    )


def write_panorama() -> None:
    """The first view of each sample scene, twice over, side by side."""
    paths = 2 * sorted((HERE.parents[3] / "samples/photos").glob("*-1.jpg"))
    panorama = Image.new("L", (400 * len(paths), 300))
    for index, path in enumerate(paths):
        view = Image.open(path).resize((400, 300))
        # The second copies are mirrored, so that each scene matches only once.
        if index >= len(paths) // 2:
            view = view.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        panorama.paste(view, (400 * index, 0))
    panorama.save(HERE / "panorama.jpg", quality=50, optimize=True)


def main() -> None:
    image = scene()
    write_jpegs(image)
    write_tiffs_with_libtiff(image)
    write_tiffs_with_tifffile(image)
    write_bitmaps(image)
    write_heifs(image)
    write_panorama()


if __name__ == "__main__":
    main()
