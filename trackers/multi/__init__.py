"""The occlusion-geodesic tracker."""
