//! From a file's bytes to its features.

use std::fmt;

use visword_core::Descriptors;
use visword_core::descriptors::{FeatureType, Keypoint};
use visword_core::kernel::Runner;

use crate::decode::{Header, Request};
use crate::pixels::Pixels;
use crate::search_plan::SearchPlan;
use crate::{Error, Extractor, resize, sift, thumbnail};

/// The blur that a photo is taken to have, in its own pixels or in coarser ones (Lowe, section 3.3).
const CAMERA_BLUR: f32 = 0.5;

/// An image file whose header has been read. Of an animation or a multi-page TIFF, it is the first
/// frame or page.
#[derive(Clone, Copy)]
pub struct Photo<'a> {
    bytes: &'a [u8],
    header: Header,
}

impl<'a> Photo<'a> {
    /// The most pixels that a photo may have.
    pub const MAX_PIXELS: u64 = 200_000_000;
    /// The longest side that a photo may have, which is the longest that a JPEG can.
    pub const MAX_SIDE: u32 = 65_535;

    /// Reads the header of the whole file in `bytes`, and decodes no pixels. So damage further on
    /// may show only when features are asked for.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let photo = Self { bytes, header: Header::read(bytes)? };
        let [width, height] = photo.size();
        match u64::from(width) * u64::from(height) {
            0 => Err(Error::damaged("its header declares no pixels")),
            ..=Self::MAX_PIXELS if width.max(height) <= Self::MAX_SIDE => Ok(photo),
            _ => Err(Error::TooManyPixels { width, height }),
        }
    }

    /// The width and height of the upright, full-size photo.
    pub fn size(&self) -> [u32; 2] {
        self.header.orientation.upright(self.header.size).map(|side| side as u32)
    }

    /// Returns the most rows that [`features`](Self::features) gives: `extractor.max_features`, or
    /// up to 8 times that for a panorama.
    pub fn get_max_features(&self, extractor: &Extractor) -> usize {
        self.plan_search(extractor).max_features
    }

    /// An upper bound on the bytes that [`features_and_thumbnail`](Self::features_and_thumbnail)
    /// or [`features`](Self::features) holds at once, with its result but without the file itself.
    ///
    /// Two kinds of crafted file can exceed it: a lossless WebP with many thousands of Huffman
    /// tables, by up to 400 times its own length; and a HEIC or AVIF whose bitstream declares more
    /// pixels than its container, if the installed libheif does not check that.
    pub fn peak_memory(&self, extractor: &Extractor) -> u64 {
        if extractor.validate().is_err() {
            return 0;
        }
        let Header { size, orientation, .. } = self.header;
        let request = self.request(extractor, true);
        let decoded = self.header.decoded_size(request);
        let SearchPlan { size: working, max_features, .. } = self.plan_search(extractor);
        let decoding = self.header.peak_memory(request);
        let searching = sift::peak_memory(orientation.upright(working), max_features);
        let grey = decoded[0] as u64 * decoded[1] as u64;
        let resizing = resize::peak_memory(decoded, working, 1).max(resize::peak_memory(
            decoded,
            thumbnail::size(size),
            3,
        ));
        // The colours are dropped before the search starts.
        decoding.max(searching) + grey + resizing + thumbnail::PEAK_MEMORY
    }

    /// SIFT descriptors of 128 bytes in OpenCV's layout and scale, the strongest first. Those of a
    /// panorama alternate among its sections. A blank or tiny photo has none.
    ///
    /// Their keypoints are in the pixels of the upright, full-size photo, with the centre of the top
    /// left pixel at (0, 0). `scale` is OpenCV's `size`, and `angle` its `angle` in radians.
    pub fn features(&self, extractor: &Extractor) -> Result<Descriptors, Error> {
        extractor.validate()?;
        let pixels = self.header.decode(self.bytes, self.request(extractor, false))?;
        Ok(self.extract(pixels, extractor))
    }

    /// The same [`features`](Self::features) and, from the same decoding, an upright JPEG without
    /// metadata whose longest side is at most 480 pixels.
    pub fn features_and_thumbnail(
        &self,
        extractor: &Extractor,
    ) -> Result<(Descriptors, Vec<u8>), Error> {
        extractor.validate()?;
        let pixels = self.header.decode(self.bytes, self.request(extractor, true))?;
        let thumbnail =
            thumbnail::encode(&pixels, thumbnail::size(self.header.size), self.header.orientation);
        Ok((self.extract(pixels, extractor), thumbnail))
    }

    /// The size serves a thumbnail even if none is wanted, so that the rows are the same either way.
    fn request(&self, extractor: &Extractor, colour: bool) -> Request {
        let [width, height] = self.plan_search(extractor).size;
        Request { longest: width.max(height).max(thumbnail::SIZE), colour }
    }

    fn plan_search(&self, extractor: &Extractor) -> SearchPlan {
        SearchPlan::new(extractor, self.header.size)
    }

    fn extract(&self, pixels: Pixels, extractor: &Extractor) -> Descriptors {
        let orientation = self.header.orientation;
        let SearchPlan { size: working, max_features, section_count } = self.plan_search(extractor);
        let grey = pixels.into_grey();
        let pixels = resize::upright(&grey, working, orientation);
        let size = orientation.upright(working);
        let full = self.size();
        let steps = [0, 1].map(|axis| full[axis] as f32 / size[axis] as f32);
        let step = (steps[0] * steps[1]).sqrt();
        let blur = CAMERA_BLUR / step.min(1.0);
        let input = sift::Input { pixels: &pixels, size, blur, section_count };
        let (mut keypoints, rows) = sift::extract(Runner::active(), input, max_features);
        for Keypoint { x, y, scale, .. } in &mut keypoints {
            // Resizing keeps the outer edges in place, which lie half a pixel from the centres.
            (*x, *y) = ((*x + 0.5) * steps[0] - 0.5, (*y + 0.5) * steps[1] - 0.5);
            *scale *= step;
        }
        Descriptors::from_bytes(sift::DIM, rows)
            .and_then(|rows| rows.with_keypoints(keypoints))
            .expect("each row is whole, and has a keypoint within the photo")
            .with_feature_type(Some(FeatureType::Sift))
    }
}

impl fmt::Debug for Photo<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Photo").field("header", &self.header).finish_non_exhaustive()
    }
}
