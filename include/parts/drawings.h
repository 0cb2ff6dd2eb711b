// ---- BSP trees and drawings
