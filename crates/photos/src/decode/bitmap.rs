//! BMP, GIF and PNM, through the decoders of the `image` crate.

use std::io::{Cursor, ErrorKind};

use image::codecs::bmp::BmpDecoder;
use image::codecs::gif::GifDecoder;
use image::codecs::pnm::PnmDecoder;
use image::{ImageDecoder, ImageError, Limits};

use super::Header;
use crate::exif::Orientation;
use crate::pixels::{Colours, Pixels};
use crate::signature::{BitmapFormat, Format};
use crate::{Error, depth};

pub fn read_header(bytes: &[u8], format: BitmapFormat) -> Result<Header, Error> {
    let decoder = open_decoder(bytes, format)?;
    let (width, height) = decoder.dimensions();
    let colour_type = decoder.color_type();
    let pixel_bytes = u64::from(colour_type.bytes_per_pixel());
    let channel_count = u64::from(colour_type.channel_count());
    let is_gif = format == BitmapFormat::Gif;
    // A GIF frame that does not fill the canvas has a buffer of its own, as 16-bit samples do.
    let has_second_buffer = is_gif || pixel_bytes > channel_count;
    // The decoders copy a GIF's metadata and the header lines of a PAM.
    let copies_metadata = is_gif || bytes.starts_with(b"P7");
    let metadata_bytes = if copies_metadata { 3 * bytes.len() as u64 } else { 0 };
    Ok(Header {
        format: Format::Bitmap(format),
        size: [width as usize, height as usize],
        orientation: Orientation::default(),
        output_bytes: pixel_bytes + if has_second_buffer { channel_count } else { 0 },
        stored_bytes: 0,
        fixed_bytes: (1 << 20) + metadata_bytes,
    })
}

pub fn decode(bytes: &[u8], format: BitmapFormat, size: [usize; 2]) -> Result<Pixels, Error> {
    let mut decoder = open_decoder(bytes, format)?;
    // This rejects a GIF frame that is larger than the canvas.
    let mut limits = Limits::default();
    limits.max_alloc = Some(decoder.total_bytes());
    decoder.set_limits(limits).map_err(convert_error)?;

    let colour_type = decoder.color_type();
    let colours = if colour_type.has_color() { Colours::Rgb } else { Colours::Grey };
    let sample_count = size[0] * size[1] * usize::from(colour_type.channel_count());
    let values = if colour_type.bytes_per_pixel() == colour_type.channel_count() {
        let mut values = vec![0; sample_count];
        decoder.read_image(&mut values).map_err(convert_error)?;
        values
    } else {
        let mut samples = vec![0_u16; sample_count];
        decoder.read_image(bytemuck::cast_slice_mut(&mut samples)).map_err(convert_error)?;
        depth::reduce_to_bytes(&samples, colours.channels(), colour_type.has_alpha())
    };
    Ok(Pixels::from_samples(values, colours, colour_type.has_alpha(), size))
}

fn open_decoder(bytes: &[u8], format: BitmapFormat) -> Result<Box<dyn ImageDecoder + '_>, Error> {
    Ok(match format {
        BitmapFormat::Bmp => Box::new(BmpDecoder::new(Cursor::new(bytes)).map_err(convert_error)?),
        BitmapFormat::Gif => Box::new(GifDecoder::new(Cursor::new(bytes)).map_err(convert_error)?),
        BitmapFormat::Pnm => {
            let decoder = PnmDecoder::new(bytes).map_err(convert_error)?;
            let colour_type = decoder.color_type();
            // The decoder would read these 16-bit samples as twice as many bytes.
            if decoder.header().maximal_sample() > 255
                && colour_type.bytes_per_pixel() == colour_type.channel_count()
            {
                return Err(Error::damaged("a PAM with MAXVAL above 255 has no TUPLTYPE"));
            }
            Box::new(decoder)
        }
    })
}

fn convert_error(error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => Error::CutOff,
        error => Error::damaged(error),
    }
}
